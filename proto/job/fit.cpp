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

std::uint64_t product(const Four& numbers) {
  std::uint64_t result = 1;
  for (const int number : numbers) result *= number;
  return result;
}

bool cuts_evenly(int extent, int parts) { return parts > 0 && extent % parts == 0 && extent / parts % 2 == 0; }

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
  for (int parts = extent / 2; parts > 0; --parts) {
    if (ranks % parts == 0 && cuts_evenly(extent, parts)) found.push_back(parts);
  }
  return found;
}

Four best_grid(const Four& extents, std::uint32_t ranks) {
  std::optional<Four> best;
  for (const int t : cuts(extents[3], ranks)) {
    for (const int z : cuts(extents[2], ranks / t)) {
      for (const int y : cuts(extents[1], ranks / t / z)) {
        const Four grid = {static_cast<int>(ranks / t / z / y), y, z, t};
        if (!cuts_evenly(extents[0], grid[0])) continue;
        if (!best || surface(extents, grid) < surface(extents, *best)) best = grid;
      }
    }
  }
  if (best) return *best;
  throw BadInput(
      fmt::format("no grid of {} ranks divides the lattice [{}] into even extents; use a number of ranks "
                  "that divides {}",
                  ranks, fmt::join(extents, ", "), product(extents) / 16));
}

Four own_grid(const Four& extents, const v1::Pool& pool) {
  const std::string text = fmt::format("the grid [{}]", fmt::join(pool.grid(), ", "));
  if (pool.grid_size() != 4) throw BadInput(text + " must have four numbers: X,Y,Z,T");
  const Four grid = {pool.grid(0), pool.grid(1), pool.grid(2), pool.grid(3)};
  if (!std::ranges::equal(extents, grid, cuts_evenly)) {
    throw BadInput(fmt::format("{} does not divide the lattice [{}] into even extents; choose another grid", text,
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
      // The N^2 - 1 real components are transformed in pairs.
      return matrix + 3 * kComplexBytes * (n * n / 2) + sizeof(double);
    case v1::Step::kRandomGauge:
      return matrix;
    case v1::Step::kInvert:
      // Each of the N sources has nine vectors on half the sites.
      return 8 * matrix + 9 * n * vector / 2;
    case v1::Step::KIND_NOT_SET:
      break;
  }
  return 0;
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
  const std::uint64_t links = 4 * kComplexBytes * n * n;
  // Steps must not change a chain's own field.
  const bool copies = job.has_generate() && std::ranges::any_of(job.step(), changes_field);
  std::uint64_t scratch = 0;
  for (const v1::Step& step : job.step()) scratch = std::max(scratch, scratch_per_site(step, n));
  return product(extents_of(job)) * (links + kTableBytesPerSite + (copies ? links : 0) + scratch);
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
