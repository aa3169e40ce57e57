// The memory of Dirac operators and their solvers, which the steps and HMC share. All sizes are bytes for each site.
#pragma once

#include <cstdint>

#include "common/job/site_bytes.h"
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

/// The keys that decide the size of a step's solver. Every step that solves has keys of these names.
struct SolverKeys {
  template <class Keys>
  explicit SolverKeys(const Keys& step)
      : fermion(step.fermion()), precision(step.precision()), reconstruct(step.reconstruct()) {}

  const v1::Fermion& fermion;
  v1::Invert::Precision precision;
  v1::Invert::Reconstruct reconstruct;
};

/// The peak of a staggered solve for several right-hand sides and masses at once, with its sources and solutions.
std::uint64_t staggered_solver_scratch(const SolverKeys& keys, std::uint64_t right_hand_sides, std::uint64_t masses,
                                       const SiteBytes& bytes);
/// The same for a Wilson-type fermion, which takes one mass, and one batch of the right-hand sides, at a time.
std::uint64_t wilson_solver_scratch(const SolverKeys& keys, std::uint64_t right_hand_sides, const SiteBytes& bytes);

}  // namespace quarry
