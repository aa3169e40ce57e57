// The memory of Dirac operators and their solvers, which the steps and HMC share. All sizes are bytes for each site.
#pragma once

#include <cstdint>

#include "common/job/site_bytes.h"
#include "common/job/solver_keys.h"
#include "quarry/v1/job.pb.h"

namespace quarry {

/// The links that the Dslash reads, and the clover term.
std::uint64_t dslash_link_bytes(const v1::Fermion& fermion, const SiteBytes& bytes);
/// The fields that exist only while those links are made.
std::uint64_t fattening_scratch(const v1::Fermion& fermion, const SiteBytes& bytes);
/// The inverse of the clover term, which an even-odd operator holds for one mass. It is 0 without a clover term.
std::uint64_t clover_inverse_bytes(const v1::Fermion& fermion, const SiteBytes& bytes);
/// One quark field on all sites, with its spins and its fifth dimension. An even-odd solver's vectors are half of it.
std::uint64_t quark_field_bytes(const v1::Fermion& fermion, const SiteBytes& bytes);
std::uint64_t propagator_bytes(const v1::Fermion& fermion, const SiteBytes& bytes);

/// The peak of a staggered solve for several right-hand sides and masses at once, with its sources and solutions.
std::uint64_t staggered_solver_scratch(const SolverKeys& keys, std::uint64_t right_hand_sides, const SiteBytes& bytes);
/// The same for a Wilson-type fermion, which takes one mass, and one batch of the right-hand sides, at a time.
std::uint64_t wilson_solver_scratch(const SolverKeys& keys, std::uint64_t right_hand_sides, const SiteBytes& bytes);

/// They are all 0 if the solver cannot be multigrid.
struct MultigridBytes {
  /// The scratch of a set-up that takes so many vectors at once.
  [[nodiscard]] std::uint64_t set_up(std::uint64_t batch) const { return rebuilt + batch * each_in_set_up; }

  /// What lasts from solve to solve. wilson_solver_scratch leaves it out.
  std::uint64_t kept = 0;
  /// The scratch for each right-hand side of a solve.
  std::uint64_t solve = 0;
  std::uint64_t rebuilt = 0, each_in_set_up = 0;
};

MultigridBytes multigrid_bytes(const SolverKeys& keys, const SiteBytes& bytes);

}  // namespace quarry
