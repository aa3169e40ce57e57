#include "common/job/quark_memory.h"

#include <algorithm>

#include "common/job/memory.h"
#include "common/job/quarks.h"

namespace quarry {
namespace {

/// The links of the sloppy operator, unless a solve stalls and goes on in a higher precision.
std::uint64_t sloppy_link_bytes(const SolverKeys& keys, std::uint64_t masses, const SiteBytes& bytes) {
  const std::uint64_t whole = dslash_link_bytes(keys.fermion, bytes);
  const bool compressed = keys.reconstruct == v1::Invert::RECONSTRUCT_AUTO
                              ? bytes.compresses_links
                              : keys.reconstruct != v1::Invert::RECONSTRUCT_18;
  // Compression saves at least a third of the eight unitary links. Fat links are not unitary, and stay whole.
  if (keys.precision == v1::Invert::PRECISION_DOUBLE) return compressed ? whole - 8 * bytes.matrix / 3 : 0;
  const bool single = keys.precision == v1::Invert::PRECISION_DOUBLE_SINGLE ||
                      keys.precision == v1::Invert::PRECISION_SINGLE || masses > 1;
  return whole / (single ? 2 : 4);
}

}  // namespace

std::uint64_t dslash_link_bytes(const v1::Fermion& fermion, const SiteBytes& bytes) {
  return (is_improved(fermion) || fermion.csw() != 0 ? 16 : 8) * bytes.matrix;
}

std::uint64_t fattening_scratch(const v1::Fermion& fermion, const SiteBytes& bytes) {
  const int first_level = fermion.action() == v1::Fermion::ACTION_HISQ ? 4 : 0;
  return ((is_improved(fermion) ? 7 : 0) + first_level + (fermion.charge() != 0 ? 4 : 0)) * bytes.matrix;
}

std::uint64_t clover_inverse_bytes(const v1::Fermion& fermion, const SiteBytes& bytes) {
  return fermion.csw() != 0 ? 8 * bytes.matrix : 0;
}

std::uint64_t quark_field_bytes(const v1::Fermion& fermion, const SiteBytes& bytes) {
  return bytes.vector * spins_of(fermion) * std::max(fermion.ls(), 1);
}

std::uint64_t propagator_bytes(const v1::Fermion& fermion, const SiteBytes& bytes) {
  return bytes.matrix * spins_of(fermion) * spins_of(fermion);
}

std::uint64_t staggered_solver_scratch(const SolverKeys& keys, std::uint64_t right_hand_sides, std::uint64_t masses,
                                       const SiteBytes& bytes) {
  // The unit is a quarter of a quark field, which is one checkerboard in single precision.
  const std::uint64_t sloppy_vector = keys.precision == v1::Invert::PRECISION_DOUBLE ? 2 : 1;
  const std::uint64_t masses_at_once = std::clamp<std::uint64_t>(bytes.batch / 2 / right_hand_sides, 1, masses);
  const std::uint64_t cg = masses_at_once * (10 + 3 * sloppy_vector);
  const std::uint64_t multi_shift = 4 * masses + 2 * sloppy_vector;
  const std::uint64_t iterating = right_hand_sides * std::max(cg, multi_shift) * bytes.vector / 4;
  // The sloppy links are converted one direction at a time, when the residuals already exist.
  const std::uint64_t sloppy_links = sloppy_link_bytes(keys, masses, bytes);
  const std::uint64_t converting = sloppy_links == 0 ? 0 : 7 * bytes.matrix / 2 + 2 * right_hand_sides * bytes.vector;
  const std::uint64_t sources_and_solutions = right_hand_sides * (1 + masses) * bytes.vector;
  return sloppy_links + sources_and_solutions + std::max(iterating, converting);
}

std::uint64_t wilson_solver_scratch(const SolverKeys& keys, std::uint64_t right_hand_sides, const SiteBytes& bytes) {
  const v1::Fermion& fermion = keys.fermion;
  const bool in_double = keys.precision == v1::Invert::PRECISION_DOUBLE;
  const std::uint64_t clover_inverse = clover_inverse_bytes(fermion, bytes);
  const std::uint64_t sloppy_operator = in_double ? 0 : (8 * bytes.matrix + clover_inverse) / 2;
  // BiCGStab, which domain walls cannot use, takes one more vector than CG. So does the clover term.
  const std::uint64_t checkerboards = (in_double ? 12 : 11) + (fermion.has_ls() ? 0 : 1) + (fermion.csw() != 0 ? 1 : 0);
  const std::uint64_t each = checkerboards * quark_field_bytes(fermion, bytes) / 2 + spins_of(fermion) * bytes.vector;
  const std::uint64_t at_once = std::min<std::uint64_t>(right_hand_sides, vectors_at_once(fermion, bytes.batch));
  return clover_inverse + sloppy_operator + at_once * each;
}

}  // namespace quarry
