#include "kernels/comm/stencil_table.h"

#include <algorithm>
#include <bit>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>

namespace quarry {
namespace {

SitePlace find_place(const Geometry& geometry, const Layout& layout, unsigned slot, const Coordinate& offset) {
  Coordinate x = layout.site(slot);
  Coordinate rank_offset{};
  for (int mu = 0; mu < kDirections; ++mu) {
    x[mu] += offset[mu];
    if (geometry.is_partitioned(mu))
      rank_offset[mu] = static_cast<int>(x[mu] >= geometry.local[mu]) - static_cast<int>(x[mu] < 0);
  }
  return {rank_offset, layout.slot(wrapped(x, geometry.local))};
}

/// Fills the table's row for one offset, and marks the entries that need a ghost.
void fill_row(Neighbour* row, const Geometry& geometry, const Layout& layout, const PackSet& packs,
              const Coordinate& offset) {
  for (int mu = 0; mu < kDirections; ++mu) {
    if (geometry.is_partitioned(mu) && std::abs(offset[mu]) > geometry.local[mu]) {
      throw std::invalid_argument("a stencil reaches past the next rank's local lattice");
    }
  }
  const unsigned lanes = layout.lanes();
  std::fill_n(row + packs.count, device::kItemBlock, Neighbour{});
#pragma omp parallel for schedule(static)
  for (unsigned i = 0; i < packs.count; ++i) {
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const SitePlace place = find_place(geometry, layout, (packs.first + i) * lanes + lane, offset);
      if (lane == 0) row[i] = {place.slot / lanes, place.slot % lanes, 0};
      if (place.rank_offset != Coordinate{}) row[i].is_ghost = 1;
    }
  }
}

std::vector<std::uint32_t> in_runs_and_patterns(std::span<const Neighbour> table, unsigned packs, unsigned offsets) {
  constexpr unsigned kRun = device::kItemBlock;
  using Pattern = std::array<std::uint32_t, kRun>;
  const std::size_t row_length = table.size() / offsets;
  const std::size_t entries = std::size_t{(packs + kRun - 1) / kRun} * offsets;
  // Patterns start on a cache line.
  std::vector<std::uint32_t> words((2 * entries + kRun - 1) / kRun * kRun);
  std::map<Pattern, std::uint32_t> places;
#pragma omp parallel
  {
    std::map<Pattern, std::uint32_t> own_places;
#pragma omp for schedule(static)
    for (std::size_t i = 0; i < entries; ++i) {
      const Neighbour* run = &table[i % offsets * row_length + i / offsets * kRun];
      const auto first = std::bit_cast<std::uint32_t>(run[0]);
      Pattern pattern{};
      for (unsigned lane = 0; lane < kRun; ++lane) pattern[lane] = std::bit_cast<std::uint32_t>(run[lane]) - first;
      const auto [own, is_new] = own_places.try_emplace(pattern);
      if (is_new) {
#pragma omp critical
        own->second = places.try_emplace(pattern, words.size() + kRun * places.size()).first->second;
      }
      words[2 * i] = first;
      words[2 * i + 1] = own->second;
    }
  }
  words.resize(words.size() + kRun * places.size());
  for (const auto& [pattern, place] : places) std::ranges::copy(pattern, &words[place]);
  return words;
}

/// Replaces each marked entry by the number of its ghost. A GPU goes by warps, so that a warp's ghosts are adjacent.
void find_ghosts(std::span<Neighbour> table, GhostPlanner& planner, const Geometry& geometry, const Layout& layout,
                 const PackSet& packs, const std::vector<Coordinate>& offsets) {
  const std::size_t row_length = table.size() / offsets.size();
  const unsigned lanes = layout.lanes();
  const unsigned run = lanes == 1 ? device::kItemBlock : 1;
  std::vector<SitePlace> sites(lanes);
  const auto visit = [&](unsigned pack, int k) {
    Neighbour& entry = table[k * row_length + pack - packs.first];
    if (entry.is_ghost == 0) return;
    for (unsigned lane = 0; lane < lanes; ++lane)
      sites[lane] = find_place(geometry, layout, pack * lanes + lane, offsets[k]);
    entry = {planner.ghost_with(sites, k), 0, 1};
  };
  unsigned first = 0;
  for (int chunk = 0; chunk < kChunks; ++chunk) {
    for (; first < chunk_end(packs.count, chunk); first += run) {
      for (int k = 0; k < std::ssize(offsets); ++k) {
        for (unsigned i = first; i < std::min(first + run, packs.count); ++i) visit(packs.nth(i), k);
      }
    }
    planner.end_chunk(chunk);
  }
}

}  // namespace

StencilTable::StencilTable(const Geometry& geometry, const Layout& layout, Sites sites,
                           const std::vector<Coordinate>& offsets) {
  const PackSet packs = layout.packs(sites);
  const std::size_t row_length = packs.count + device::kItemBlock;
  // The threads that fill it touch its pages first.
  const auto entries = std::make_unique_for_overwrite<Neighbour[]>(row_length * offsets.size());
  const std::span table(entries.get(), row_length * offsets.size());
  for (std::size_t k = 0; k < offsets.size(); ++k)
    fill_row(&table[k * row_length], geometry, layout, packs, offsets[k]);

  reads_ghost.resize(packs.count);
  const bool is_partitioned = volume_of(geometry.grid) > 1 || geometry.forced_halos.any();
  if (is_partitioned && std::ranges::any_of(table, [](Neighbour entry) { return entry.is_ghost != 0; })) {
    GhostPlanner planner(layout.lanes());
    find_ghosts(table, planner, geometry, layout, packs, offsets);
    ghosts = planner.finish(geometry);
    for (std::size_t i = 0; i < table.size(); ++i) {
      if (table[i].is_ghost == 0) continue;
      table[i].pack = planner.index_of_ghost(table[i].pack);
      reads_ghost[i % row_length] = true;
    }
  }
  for (std::size_t end = packs.count; end < table.size(); end += row_length) table[end] = table[end - 1];

  stride = device::is_gpu() ? offsets.size() : row_length;
  neighbours = device::is_gpu() ? Buffer::holding(in_runs_and_patterns(table, packs.count, stride))
                                : Buffer::holding(std::vector(table.begin(), table.end()));
}

}  // namespace quarry
