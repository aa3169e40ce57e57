#include "common/job/memory.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "common/job/changes.h"
#include "common/job/facts.h"
#include "common/job/fit.h"
#include "common/job/quarks.h"

namespace quarry {
namespace {

constexpr std::uint64_t kComplexBytes = 16;
constexpr std::uint64_t kTableBytesPerSite = 130;
constexpr std::uint64_t kRectangleTableBytesPerSite = 400;
constexpr std::uint64_t kImprovedTableBytesPerSite = 250;
constexpr std::uint64_t kSpinCount = 4;
constexpr std::uint64_t kPhotonBytesPerSite = 32;

/// The bytes of one site's matrix, colour vector and element of the algebra, in double precision.
struct SiteBytes {
  SiteBytes(const v1::Job& job, v1::Pool::Device device, int vectors_together)
      : compresses(device == v1::Pool::DEVICE_CUDA && colours_of(job) == 3),
        batch(vectors_together),
        n(colours_of(job)),
        vector(kComplexBytes * n),
        matrix(vector * n),
        algebra(kComplexBytes * ((n * n + (is_special(job) ? 0 : 1)) / 2)) {}

  /// Whether a solver compresses links unless it is told otherwise.
  bool compresses;
  int batch;
  std::uint64_t n, vector, matrix, algebra;
};

std::uint64_t gauge_fix_scratch(const v1::GaugeFix& step, const SiteBytes& bytes) {
  std::uint64_t method = 0;
  if (step.method() == v1::GaugeFix::METHOD_FOURIER_CG) method = bytes.matrix + 5 * bytes.algebra;
  if (step.method() == v1::GaugeFix::METHOD_FOURIER) method = 3 * bytes.algebra;
  if (step.method() == v1::GaugeFix::METHOD_STEEPEST_DESCENT) method = bytes.algebra;
  // Single precision has its own links and transformation.
  if (step.precision() != v1::GaugeFix::PRECISION_DOUBLE) method = 3 * bytes.matrix + method / 2;
  return (step.copies() > 1 ? 2 : 1) * bytes.matrix + method;
}

std::uint64_t smear_scratch(const v1::Smear& step, const SiteBytes& bytes) {
  const std::uint64_t directions = step.directions() == v1::Smear::DIRECTIONS_SPATIAL ? 3 : 4;
  if (step.method() == v1::Smear::METHOD_STOUT) return bytes.matrix + directions * bytes.algebra;
  if (step.method() == v1::Smear::METHOD_APE) return directions * bytes.matrix;
  return (directions == 3 ? 9 : 24) * bytes.matrix;
}

std::uint64_t hop_bytes(const v1::Fermion& fermion, const SiteBytes& bytes) {
  return (is_improved(fermion) || fermion.csw() != 0 ? 16 : 8) * bytes.matrix;
}

std::uint64_t propagator_bytes(const v1::Fermion& fermion, const SiteBytes& bytes) {
  return (is_wilson_type(fermion) ? kSpinCount * kSpinCount : 1) * bytes.matrix;
}

/// Of one vector of a solver, on all sites.
std::uint64_t quark_bytes(const v1::Fermion& fermion, const SiteBytes& bytes) {
  return (is_wilson_type(fermion) ? kSpinCount * std::max(fermion.ls(), 1) : 1) * bytes.vector;
}

/// Of the fields from which a hop's links are made.
std::uint64_t fattening_scratch(const v1::Fermion& fermion, const SiteBytes& bytes) {
  const int levels = fermion.action() == v1::Fermion::ACTION_HISQ ? 4 : 0;
  return ((is_improved(fermion) ? 7 : 0) + levels + (fermion.charge() != 0 ? 4 : 0)) * bytes.matrix;
}

/// Of the links that the inner iteration has, if it does not stall.
template <class Solve>
std::uint64_t inner_hop_bytes(const Solve& step, std::uint64_t masses, const SiteBytes& bytes) {
  const std::uint64_t whole = hop_bytes(step.fermion(), bytes);
  const bool compressed = step.reconstruct() == v1::Invert::RECONSTRUCT_AUTO
                              ? bytes.compresses
                              : step.reconstruct() != v1::Invert::RECONSTRUCT_18;
  if (step.precision() == v1::Invert::PRECISION_DOUBLE) return compressed ? whole * 4 / 5 : 0;
  const bool single = step.precision() == v1::Invert::PRECISION_DOUBLE_SINGLE ||
                      step.precision() == v1::Invert::PRECISION_SINGLE || masses > 1;
  return whole / (single ? 2 : 4);
}

template <class Solve>
std::uint64_t solver_scratch(const Solve& step, std::uint64_t vectors, std::uint64_t masses, const SiteBytes& bytes) {
  // In quarters of a vector, as the solver works on half the sites: b, the solutions, and CG's or multi-shift's own.
  const std::uint64_t inner = step.precision() == v1::Invert::PRECISION_DOUBLE ? 2 : 1;
  const std::uint64_t together = std::clamp<std::uint64_t>(bytes.batch / 2 / vectors, 1, masses);
  const std::uint64_t work = std::max(together * ((together > 1 ? 16 : 8) + 4 * inner), 4 * masses + 2 * inner);
  return inner_hop_bytes(step, masses, bytes) + vectors * (4 + 4 * masses + work) * bytes.vector / 4;
}

template <class Solve>
std::uint64_t spinor_solver_scratch(const Solve& step, const SiteBytes& bytes) {
  const v1::Fermion& fermion = step.fermion();
  const bool in_double = step.precision() == v1::Invert::PRECISION_DOUBLE;
  // The clover term's inverse, and the links, have a copy in single precision.
  const std::uint64_t inverse = fermion.csw() != 0 ? 8 * bytes.matrix : 0;
  const std::uint64_t links = inverse + (in_double ? 0 : (8 * bytes.matrix + inverse) / 2);
  const std::uint64_t half_vectors = (in_double ? 12 : 11) + (fermion.has_ls() ? 0 : 1);
  return links + vectors_at_once(fermion, bytes.batch) *
                     (half_vectors * quark_bytes(fermion, bytes) / 2 + kSpinCount * bytes.vector);
}

std::uint64_t invert_scratch(const v1::Invert& step, const SiteBytes& bytes) {
  const std::uint64_t beside = propagator_bytes(step.fermion(), bytes) +
                               ((step.source().has_smearing() ? 6 : 0) + (step.has_sink() ? 6 : 0)) * bytes.matrix;
  if (is_wilson_type(step.fermion())) return beside + spinor_solver_scratch(step, bytes);
  const std::uint64_t masses = masses_of(step).size();
  const std::uint64_t positions =
      std::clamp<std::uint64_t>(bytes.batch / (bytes.n * masses), 1, positions_of(step.source()).size());
  return beside + solver_scratch(step, positions * bytes.n, masses, bytes);
}

/// Of the basis before and after a restart.
std::uint64_t lanczos_scratch(std::uint64_t count, std::uint64_t vector_bytes) {
  return (2 * count + std::max<std::uint64_t>(count / 2, 24) * 4 / 3 + 4) * vector_bytes / 2;
}

/// The bytes for each site that a step holds beside the links.
std::uint64_t scratch_per_site(const v1::Step& step, const SiteBytes& bytes) {
  switch (step.kind_case()) {
    case v1::Step::kPlaquette:
      return 2 * bytes.matrix;
    case v1::Step::kWilsonLoops:
      return 4 * bytes.matrix;
    case v1::Step::kGaugeFix:
      return gauge_fix_scratch(step.gauge_fix(), bytes);
    case v1::Step::kSmear:
      return smear_scratch(step.smear(), bytes);
    case v1::Step::kFlow:
      return bytes.matrix + 4 * bytes.algebra;
    case v1::Step::kGluonPropagator:
      return 3 * bytes.algebra;
    case v1::Step::kRandomGauge:
      return bytes.matrix;
    case v1::Step::kInvert:
      return invert_scratch(step.invert(), bytes);
    case v1::Step::kFormFactors:
      return 2 * propagator_bytes(step.form_factors().fermion(), bytes) +
             spinor_solver_scratch(step.form_factors(), bytes);
    case v1::Step::kCondensate:
      if (is_wilson_type(step.condensate().fermion())) return spinor_solver_scratch(step.condensate(), bytes);
      return solver_scratch(step.condensate(), std::min(step.condensate().sources(), bytes.batch), 1, bytes);
    case v1::Step::kEigenvalues:
      return lanczos_scratch(step.eigenvalues().count(), quark_bytes(step.eigenvalues().fermion(), bytes));
    case v1::Step::kPhoton:
      return 2 * kPhotonBytesPerSite;
    case v1::Step::kContract:
      return kComplexBytes;
    case v1::Step::kSave:
    case v1::Step::KIND_NOT_SET:
      break;
  }
  return 0;
}

/// The most bytes for each site that any step needs, with what earlier steps keep for later ones.
std::uint64_t steps_per_site(const v1::Job& job, const SiteBytes& bytes) {
  std::vector<std::uint64_t> kept(job.step_size());
  std::vector<std::uint64_t> modes(job.step_size());
  const auto keep = [&](int first, int last, std::uint64_t amount) {
    for (int i = first; i <= last; ++i) kept[i] += amount;
  };
  std::uint64_t most = 0;
  for (int i = 0; i < job.step_size(); ++i) {
    const v1::Step& step = job.step(i);
    std::uint64_t own = scratch_per_site(step, bytes);
    if (step.has_photon()) keep(i + 1, job.step_size() - 1, kPhotonBytesPerSite);
    if (const auto last = last_use_of_propagators(job, i)) {
      const std::uint64_t each = masses_of(step.invert()).size() * propagator_bytes(step.invert().fermion(), bytes);
      const std::uint64_t positions = positions_of(step.invert().source()).size();
      // The last position's take the place of the solver's scratch.
      keep(i, i, (positions - 1) * each);
      keep(i + 1, *last, positions * each);
    }
    if (const v1::Fermion* fermion = fermion_of(step)) {
      own = hop_bytes(*fermion, bytes) + std::max(fattening_scratch(*fermion, bytes), own + modes[i]);
      if (const auto next = next_use_of_links(job, i)) {
        modes[*next] =
            step.has_eigenvalues() ? step.eigenvalues().count() * quark_bytes(*fermion, bytes) / 2 : modes[i];
        keep(i + 1, *next - 1, hop_bytes(*fermion, bytes) + modes[*next]);
      }
    }
    most = std::max(most, kept[i] + own);
  }
  return most;
}

/// The bytes for each site that a chain holds, with the copy of its field that its steps see.
std::uint64_t chain_per_site(const v1::Job& job, const SiteBytes& bytes) {
  // A chain in single precision starts, and is measured, in double.
  if (job.generate().precision() == v1::Generate::PRECISION_SINGLE) return 6 * bytes.matrix;
  return (std::ranges::any_of(job.step(), changes_field) ? 8 : 4) * bytes.matrix;
}

std::uint64_t staples_per_site(const v1::Job& job, const SiteBytes& bytes) {
  const bool on_all_sites = job.generate().c1() != 0 || has_odd_extent(job);
  return (job.generate().beta_adjoint() != 0 ? 7 : 1) * bytes.matrix / (on_all_sites ? 1 : 2);
}

/// The shifts of the action's rational approximation, by Zolotarev's bound; 1 if it needs none.
std::uint64_t shifts_of(const v1::Fermion& fermion) {
  if (is_wilson_type(fermion) && fermion.flavors() % 2 == 0) return 1;
  // With spin the spectrum is not known in advance, and this ratio of its ends is usual.
  const double ratio = is_wilson_type(fermion) ? 1e5 : 4 + 7 / (fermion.mass() * fermion.mass());
  return static_cast<std::uint64_t>(1.47 * std::log(16 * std::min(ratio, 1e14)));
}

/// While its solves run, or while its force is pulled back.
std::uint64_t sea_quark_scratch(const v1::Fermion& fermion, bool displaces, const SiteBytes& bytes) {
  const std::uint64_t half_vector = quark_bytes(fermion, bytes) / 2;
  const std::uint64_t links = hop_bytes(fermion, bytes) * (fermion.csw() != 0 ? 2 : 1);
  const std::uint64_t shifts = shifts_of(fermion);
  // The force's approximation has half the degree. With an odd flavour, three are in use at once.
  const std::uint64_t of_action = links + std::max<std::uint64_t>(2 * shifts + 5, 7) * half_vector;
  const std::uint64_t of_solves =
      links * 3 / 2 + (shifts + 7) * half_vector + (is_improved(fermion) ? 8 : 4) * bytes.matrix;
  const std::uint64_t of_pulling = (fermion.action() == v1::Fermion::ACTION_HISQ ? 32
                                    : is_improved(fermion)                       ? 24
                                                                                 : 8) *
                                   bytes.matrix;
  return std::max(of_action, std::max(of_solves, of_pulling) + (displaces ? 4 * (bytes.matrix + bytes.algebra) : 0));
}

/// Beside the chain's own links.
std::uint64_t trajectory_per_site(const v1::Generate& generate, const SiteBytes& bytes) {
  const bool displaces = generate.hmc().integrator() == v1::Hmc::INTEGRATOR_FORCE_GRADIENT;
  const std::uint64_t pairs = generate.c1() != 0 || generate.has_u0() ? 8 : 0;
  std::uint64_t scratch = (4 + pairs + (displaces ? 4 : 0)) * bytes.matrix + (displaces ? 8 : 4) * bytes.algebra;
  std::uint64_t held = 4 * (bytes.matrix + bytes.algebra);
  std::vector<v1::Fermion> quarks(generate.fermion().begin(), generate.fermion().end());
  if (generate.has_dsdr()) {
    quarks.emplace_back().set_action(v1::Fermion::ACTION_WILSON);
    quarks.back().set_flavors(2);
  }
  for (const v1::Fermion& fermion : quarks) {
    held += pseudofermions_of(fermion) * quark_bytes(fermion, bytes) / 2;
    scratch = std::max(scratch, sea_quark_scratch(fermion, displaces, bytes));
  }
  return held + scratch;
}

std::uint64_t update_per_site(const v1::Job& job, const SiteBytes& bytes) {
  if (!job.has_generate()) return 0;
  if (!uses_hmc(job.generate())) return staples_per_site(job, bytes);
  std::uint64_t most = 0;
  for (int changes = 0; changes <= job.generate().change_size(); ++changes) {
    most = std::max(most, trajectory_per_site(after_changes(job.generate(), changes), bytes));
  }
  return most;
}

/// A CPU's pack has four lanes, of which each even extent can double the busy ones.
std::uint64_t lanes_per_site(const std::array<int, 4>& extents) {
  return 4 >> std::min<long>(2, std::ranges::count_if(extents, [](int extent) { return extent % 2 == 0; }));
}

}  // namespace

int vectors_at_once(const v1::Fermion& fermion, int batch) {
  // The slices of a domain wall share their links as sources do, and 16 of them leave nothing to gain.
  return is_wilson_type(fermion) ? std::min(batch, std::clamp(16 / std::max(fermion.ls(), 1), 1, 4)) : batch;
}

int batch_for(const v1::Job& job, const v1::Pool& pool) {
  int batch = kFullBatch;
  while (batch > 1 && memory_needed(job, pool.device(), batch) / pool.ranks() > pool.memory_per_rank() / 4 * 3) --batch;
  return batch;
}

std::uint64_t memory_needed(const v1::Job& job, v1::Pool::Device device, int batch) {
  const SiteBytes bytes(job, device, batch);
  const std::uint64_t held = job.has_generate() ? chain_per_site(job, bytes) : 4 * bytes.matrix;
  const LatticeShape shape = shape_of(job);
  const std::uint64_t tables = kTableBytesPerSite +
                               (job.generate().c1() != 0 || job.generate().has_u0() ? kRectangleTableBytesPerSite : 0) +
                               (shape.min_local_extent == kMinImprovedLocalExtent ? kImprovedTableBytesPerSite : 0);
  const std::uint64_t scratch = std::max(update_per_site(job, bytes), steps_per_site(job, bytes));
  std::uint64_t sites = 1;
  for (const int extent : shape.extents) sites *= extent;
  // On a GPU warps share the entries of a table, and on a CPU the sites of a pack do.
  if (device == v1::Pool::DEVICE_CUDA) return sites * (held + scratch + tables / 4);
  return sites * lanes_per_site(shape.extents) * (held + scratch + tables / 2);
}

}  // namespace quarry
