// Kernels in which several members work on one site, such as its slices in a fifth dimension.
//
// On a GPU each member is a thread. A thread block holds all members of a few sites, so they share the site's links in
// its L1 cache, and can exchange numbers through its shared memory. On a CPU one call does the work of all members.
#pragma once

#include <algorithm>
#include <bit>

#include "kernels/device/complex.h"
#include "kernels/device/loop.h"

namespace quarry {

inline constexpr unsigned kMaxMembers = 256;

/// The members of one pack that a call handles, and K numbers for each of that pack's members.
template <int K, class P>
struct SiteTeam {
  using Values = ComplexArray<K, P>;

  unsigned pack;
  /// From `first` to before `end`, of `members` in all.
  unsigned first, end, members;
  /// A thread past the last site repeats that site, since all must meet at sync(). It must store nothing.
  bool is_real;
  Complex<P>* numbers;

#ifdef __CUDACC__
  int sites, row_length;

  SITE int member_stride() const { return sites; }
  SITE int number_stride() const { return row_length; }
  SITE void sync() const { __syncthreads(); }
#else
  SITE int member_stride() const { return K; }
  SITE int number_stride() const { return 1; }
  SITE void sync() const {}
#endif

  SITE Complex<P>& at(int member, int c) const { return numbers[member * member_stride() + c * number_stride()]; }
  SITE void put(unsigned member, const Values& values) const {
    UNROLL for (int c = 0; c < K; ++c) at(member, c) = values.at[c];
  }
  SITE decltype(auto) get(unsigned member) const {
#ifdef __CUDACC__
    Values values;
    UNROLL for (int c = 0; c < K; ++c) values.at[c] = at(member, c);
    return values;
#else
    return reinterpret_cast<Values&>(at(member, 0));
#endif
  }
};

struct TeamShape {
  /// Each pack has so many independent teams.
  unsigned teams;
  unsigned members;
  /// Whether they use SiteTeam::numbers. A CPU always has them.
  bool exchanges;
};

#ifdef __CUDACC__
template <int Registers, class Team, class Body>
__global__ void __launch_bounds__(kMaxMembers, 65536 / kMaxMembers / Registers)
    run_teams(PackSet packs, TeamShape shape, unsigned site_bits, bool backwards, const __grid_constant__ Body body) {
  extern __shared__ double2 team_memory[];
  await_previous_kernel();
  const unsigned block = backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const unsigned run = shape.teams == 1 ? block : block / shape.teams;
  const unsigned sites = 1 << site_bits;
  const unsigned site = threadIdx.x & (sites - 1);
  const unsigned member = threadIdx.x >> site_bits;
  const unsigned index = run * sites + site;
  body(Team{packs.visited(min(index, packs.visited_count() - 1)), member, member + 1, shape.members,
            index < packs.visited_count(), reinterpret_cast<decltype(Team::numbers)>(team_memory) + site,
            static_cast<int>(sites), static_cast<int>(blockDim.x + sites)},
       block - run * shape.teams);
}
#endif

/// Calls body(team, nth_team). A GPU gives each thread at most so many registers.
template <int Registers, int K, class P, class Body>
void for_each_team(const PackSet& packs, const TeamShape& shape, const Body& body) {
  if (packs.visited_count() == 0 || shape.teams == 0 || shape.members == 0) return;
#ifdef __CUDACC__
  // The loads of fewer than 16 sites would use half of each cache line.
  const unsigned threads = shape.members * 16 > kBlockThreads ? kMaxMembers : kBlockThreads;
  const unsigned sites = std::bit_floor(threads / shape.members);
  // A row of padding keeps the threads that read different numbers of one member in different banks.
  const std::size_t bytes = shape.exchanges ? sizeof(ComplexArray<K, P>) * sites * (shape.members + 1) : 0;
  launch<run_teams<Registers, SiteTeam<K, P>, Body>>(
      (packs.visited_count() + sites - 1) / sites * shape.teams, sites * shape.members, bytes, packs, shape,
      static_cast<unsigned>(std::countr_zero(sites)), device::next_launch_is_backwards(), body);
#else
  for_each_pack(packs, shape.teams, [=](unsigned pack, unsigned nth_team) {
    alignas(64) Complex<P> numbers[kMaxMembers * K];
    body(SiteTeam<K, P>{pack, 0, shape.members, shape.members, true, numbers}, nth_team);
  });
#endif
}

}  // namespace quarry
