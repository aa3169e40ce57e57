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

/// The bytes for each site that a step holds beside the links.
std::uint64_t scratch_per_site(const v1::Step& step, std::uint64_t n) {
  const std::uint64_t matrix = kComplexBytes * n * n;
  const std::uint64_t vector = kComplexBytes * n;
  switch (step.kind_case()) {
    case v1::Step::kPlaquette:
      return 2 * matrix;
    case v1::Step::kWilsonLoops:
      return 4 * matrix;
    case v1::Step::kGaugeFix:
      return (step.gauge_fix().precision() == v1::GaugeFix::PRECISION_DOUBLE ? 6 : 9) * matrix + sizeof(double);
    case v1::Step::kSmear:
      if (step.smear().method() != v1::Smear::METHOD_HYP) return 4 * matrix;
      return (step.smear().directions() == v1::Smear::DIRECTIONS_SPATIAL ? 10 : 28) * matrix;
    case v1::Step::kFlow:
      return 4 * matrix;
    case v1::Step::kGluonPropagator:
      return 4 * matrix + 3 * sizeof(double);
    case v1::Step::kRandomGauge:
      return matrix;
    case v1::Step::kInvert:
      // Each of the N sources has nine vectors on half the sites.
      return 8 * matrix + 9 * n * vector / 2;
    case v1::Step::kSave:
    case v1::Step::KIND_NOT_SET:
      break;
  }
  return 0;
}

/// The bytes for each site that a chain holds, with the copy of its field that its steps see.
std::uint64_t chain_per_site(const v1::Job& job, std::uint64_t n) {
  const v1::Generate& generate = job.generate();
  const std::uint64_t matrix = kComplexBytes * n * n;
  const bool single = generate.precision() == v1::Generate::PRECISION_SINGLE;
  // Steps need links in double, and must not change the chain's own.
  const bool copies = single ? !job.step().empty() : std::ranges::any_of(job.step(), changes_field);
  const bool rectangles = generate.c1() != 0;
  const bool plain = !rectangles && generate.beta_adjoint() == 0 && is_special(job) && n <= 3 && !has_odd_extent(job);
  return (single ? 2 : 4) * matrix + (copies ? 4 * matrix : 0) + (plain ? 0 : matrix) +
         (rectangles ? kRectangleTableBytesPerSite : 0);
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

std::uint64_t memory_needed(const v1::Job& job) {
  const std::uint64_t n = colours_of(job);
  const std::uint64_t held = job.has_generate() ? chain_per_site(job, n) : 4 * kComplexBytes * n * n;
  std::uint64_t scratch = 0;
  for (const v1::Step& step : job.step()) scratch = std::max(scratch, scratch_per_site(step, n));
  return product(extents_of(job)) * (held + kTableBytesPerSite + scratch);
}

std::optional<std::string> why_unfit(const v1::Job& job, const v1::Pool& pool) {
  try {
    grid_for(extents_of(job), pool);
  } catch (const BadInput& fault) {
    return fault.what();
  }
  const std::uint64_t needed = memory_needed(job);
  if ((needed + pool.ranks() - 1) / pool.ranks() <= pool.memory_per_rank()) return std::nullopt;
  const double available = static_cast<double>(pool.memory_per_rank()) * pool.ranks();
  return fmt::format("the job needs {} of memory, and the pool has {} available; use a smaller lattice or more nodes",
                     in_units(static_cast<double>(needed)), in_units(available));
}

}  // namespace quarry
