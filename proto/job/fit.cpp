#include "proto/job/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "proto/job/bad_input.h"
#include "proto/job/facts.h"

namespace quarry {
namespace {

using Four = std::array<int, 4>;

constexpr std::uint64_t kComplexBytes = 16;
constexpr std::uint64_t kTableBytesPerSite = 130;
constexpr std::uint64_t kRectangleTableBytesPerSite = 400;

std::uint64_t product(const Four& numbers) {
  std::uint64_t result = 1;
  for (const int number : numbers) result *= number;
  return result;
}

/// An extent stays whole, or is cut into even parts.
bool can_cut(int extent, int parts) {
  return parts == 1 || (parts > 1 && extent % parts == 0 && extent / parts % 2 == 0);
}

int most_parts(int extent) { return extent % 2 == 0 ? extent / 2 : 1; }

/// The sites on one face of a rank's part, summed over the directions that are cut.
std::uint64_t surface(const Four& extents, const Four& grid) {
  const std::uint64_t local_sites = product(extents) / product(grid);
  std::uint64_t sites = 0;
  for (int mu = 0; mu < 4; ++mu) {
    if (grid[mu] > 1) sites += local_sites / (extents[mu] / grid[mu]);
  }
  return sites;
}

/// The numbers of parts that suit both an extent and the ranks, the largest first.
std::vector<int> cuts(int extent, std::uint32_t ranks) {
  std::vector<int> found;
  for (int parts = most_parts(extent); parts > 0; --parts) {
    if (ranks % parts == 0 && can_cut(extent, parts)) found.push_back(parts);
  }
  return found;
}

Four best_grid(const Four& extents, std::uint32_t ranks) {
  std::optional<Four> best;
  for (const int t : cuts(extents[3], ranks)) {
    for (const int z : cuts(extents[2], ranks / t)) {
      for (const int y : cuts(extents[1], ranks / t / z)) {
        const Four grid = {static_cast<int>(ranks / t / z / y), y, z, t};
        if (!can_cut(extents[0], grid[0])) continue;
        if (!best || surface(extents, grid) < surface(extents, *best)) best = grid;
      }
    }
  }
  if (best) return *best;
  Four finest{};
  std::ranges::transform(extents, finest.begin(), most_parts);
  throw BadInput(
      fmt::format("no grid of {} ranks cuts the lattice [{}] into even parts; use a number of ranks "
                  "that divides {}",
                  ranks, fmt::join(extents, ", "), product(finest)));
}

Four own_grid(const Four& extents, const v1::Pool& pool) {
  const std::string text = fmt::format("the grid [{}]", fmt::join(pool.grid(), ", "));
  if (pool.grid_size() != 4) throw BadInput(text + " must have four numbers: X,Y,Z,T");
  const Four grid = {pool.grid(0), pool.grid(1), pool.grid(2), pool.grid(3)};
  if (!std::ranges::equal(extents, grid, can_cut)) {
    throw BadInput(fmt::format("{} does not cut the lattice [{}] into even parts; choose another grid", text,
                               fmt::join(extents, ", ")));
  }
  if (product(grid) != pool.ranks()) {
    throw BadInput(fmt::format("{} needs {} ranks, but the pool has {}", text, product(grid), pool.ranks()));
  }
  return grid;
}

/// The bytes of one site's matrix, colour vector and element of the algebra, in double precision.
struct SiteBytes {
  explicit SiteBytes(const v1::Job& job)
      : n(colours_of(job)),
        vector(kComplexBytes * n),
        matrix(vector * n),
        algebra(kComplexBytes * ((n * n + (is_special(job) ? 0 : 1)) / 2)) {}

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
      // Each of the N sources has nine vectors on half the sites.
      return 8 * bytes.matrix + 9 * bytes.n * bytes.vector / 2;
    case v1::Step::kSave:
    case v1::Step::KIND_NOT_SET:
      break;
  }
  return 0;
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

/// A CPU's pack has four lanes, of which each even extent can double the busy ones.
std::uint64_t lanes_per_site(const Four& extents) {
  return 4 >> std::min<long>(2, std::ranges::count_if(extents, [](int extent) { return extent % 2 == 0; }));
}

std::string in_units(double bytes) {
  for (const char* unit : {"B", "kB", "MB", "GB"}) {
    if (bytes < 999.5) return fmt::format("{:.3g} {}", bytes, unit);
    bytes /= 1000;
  }
  return fmt::format("{:.1f} TB", bytes);
}

}  // namespace

Four grid_for(const Four& extents, const v1::Pool& pool) {
  return pool.grid().empty() ? best_grid(extents, pool.ranks()) : own_grid(extents, pool);
}

std::uint64_t memory_needed(const v1::Job& job, v1::Pool::Device device) {
  const SiteBytes bytes(job);
  const std::uint64_t held = job.has_generate() ? chain_per_site(job, bytes) : 4 * bytes.matrix;
  const std::uint64_t tables = kTableBytesPerSite + (job.generate().c1() != 0 ? kRectangleTableBytesPerSite : 0);
  std::uint64_t scratch = job.has_generate() ? staples_per_site(job, bytes) : 0;
  for (const v1::Step& step : job.step()) scratch = std::max(scratch, scratch_per_site(step, bytes));
  const Four extents = extents_of(job);
  if (device == v1::Pool::DEVICE_CUDA) return product(extents) * (held + scratch + tables);
  // A table has one entry for a whole pack.
  return product(extents) * lanes_per_site(extents) * (held + scratch + tables / 2);
}

std::optional<std::string> why_unfit(const v1::Job& job, const v1::Pool& pool) {
  try {
    grid_for(extents_of(job), pool);
  } catch (const BadInput& fault) {
    return fault.what();
  }
  const std::uint64_t needed = memory_needed(job, pool.device());
  if ((needed + pool.ranks() - 1) / pool.ranks() <= pool.memory_per_rank()) return std::nullopt;
  const double available = static_cast<double>(pool.memory_per_rank()) * pool.ranks();
  return fmt::format("the job needs {} of memory, and the pool has {} available; use a smaller lattice or more nodes",
                     in_units(static_cast<double>(needed)), in_units(available));
}

}  // namespace quarry
