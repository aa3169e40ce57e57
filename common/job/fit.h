// Whether a job with defaults can run on a pool.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "quarry/v1/job.pb.h"
#include "quarry/v1/pool.pb.h"

namespace quarry {

/// A halo comes from the next rank alone, and the Naik term of asqtad and HISQ reaches three sites.
inline constexpr int kMinImprovedLocalExtent = 4;

struct LatticeShape {
  std::array<int, 4> extents;
  /// The smallest extent that a rank's local lattice may have in a partitioned direction.
  int min_local_extent = 2;
};

LatticeShape shape_of(const v1::Job& job);

/// The numbers of ranks among which the lattice can be partitioned. They include 1.
std::set<std::uint64_t> rank_counts(const LatticeShape& shape);

/// Whether groups of the pool's ranks may run tasks of their own. A pool that was given a grid keeps to it.
bool can_split(const v1::Pool& pool);
/// So many ranks of the pool, described as a pool.
v1::Pool group_of_ranks(v1::Pool pool, std::uint32_t ranks);
/// The most ranks of the pool that the lattice can use. It is the whole pool if that cannot split.
v1::Pool widest_group(const LatticeShape& shape, const v1::Pool& pool);

/// The number of ranks in each direction: the pool's own grid or, if it has none, the one with the least halo surface.
/// In a tie, t is partitioned before z, y and x. A partitioned direction needs an even local extent, so an odd extent
/// stays whole. Throws BadInput if the pool's grid does not suit the lattice, or if no grid does.
std::array<int, 4> grid_for(const LatticeShape& shape, const v1::Pool& pool);

/// A message that says why not even the pool's widest group can run the job, or nothing if it can.
std::optional<std::string> why_unfit(const v1::Job& job, const v1::Pool& pool);

/// A summary of what the job needs. Jobs with equal summaries fit the same pools.
std::string needs_of(const v1::Job& job);

}  // namespace quarry
