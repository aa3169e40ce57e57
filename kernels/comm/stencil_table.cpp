#include "kernels/comm/stencil_table.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>

namespace quarry {
namespace {

/// Finds the sites at one offset. What each coordinate adds to their index is tabulated, wrapping included.
class Shift {
 public:
  Shift(const Geometry& geometry, const Layout& layout, const Coordinate& offset) : layout_(layout) {
    for (int mu = 0; mu < kDirections; ++mu) {
      const int extent = geometry.local[mu];
      const bool is_cut = geometry.is_partitioned(mu) && offset[mu] != 0;
      if (is_cut && std::abs(offset[mu]) > extent)
        throw std::invalid_argument("a stencil reaches past the next rank's local lattice");
      crosses_ranks_ |= is_cut;
      for (int x = offset[mu]; x < extent + offset[mu]; ++x) {
        indices_[mu].push_back(index_of(wrapped(step(mu, x), geometry.local), geometry.local));
        sides_[mu].push_back(is_cut ? static_cast<int>(x >= extent) - static_cast<int>(x < 0) : 0);
      }
    }
  }

  [[nodiscard]] bool crosses_ranks() const { return crosses_ranks_; }

  [[nodiscard]] SitePlace place(unsigned slot) const {
    const Coordinate x = layout_.site(slot);
    return {{sides_[0][x[0]], sides_[1][x[1]], sides_[2][x[2]], sides_[3][x[3]]},
            layout_.slots()[indices_[0][x[0]] + indices_[1][x[1]] + indices_[2][x[2]] + indices_[3][x[3]]]};
  }

  /// It is marked as a ghost if any lane needs one.
  [[nodiscard]] Neighbour neighbour(unsigned pack) const {
    const unsigned lanes = layout_.lanes();
    const unsigned slot = place(pack * lanes).slot;
    int sides = 0;
    for (unsigned lane = 0; crosses_ranks_ && lane < lanes; ++lane) {
      for (const int side : place(pack * lanes + lane).rank_offset) sides |= side;
    }
    return {slot >> std::countr_zero(lanes), slot & (lanes - 1), sides != 0 ? 1U : 0U};
  }

 private:
  const Layout& layout_;
  std::array<std::vector<unsigned>, kDirections> indices_;
  std::array<std::vector<int>, kDirections> sides_;
  bool crosses_ranks_ = false;
};

void fill_row(Neighbour* row, const Shift& shift, const PackSet& packs) {
  std::fill_n(row + packs.count, device::kItemBlock, Neighbour{});
#pragma omp parallel for schedule(static)
  for (unsigned i = 0; i < packs.count; ++i) row[i] = shift.neighbour(packs.first + i);
}

std::vector<std::uint32_t> in_runs_and_patterns(std::span<const Neighbour> table, unsigned packs, unsigned offsets) {
  constexpr unsigned kRun = device::kItemBlock;
  using Pattern = std::array<std::uint32_t, kRun>;
  const std::size_t row_length = table.size() / offsets;
  const std::size_t entries = std::size_t{(packs + kRun - 1) / kRun} * offsets;
  // Patterns start on a cache line.
  std::vector<std::uint32_t> words((2 * entries + kRun - 1) / kRun * kRun);
  const auto before = [](const Pattern& a, const Pattern& b) { return std::memcmp(&a, &b, sizeof a) < 0; };
  std::map<Pattern, std::uint32_t, decltype(before)> places;
#pragma omp parallel
  {
    decltype(places) own_places;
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
void find_ghosts(std::span<Neighbour> table, GhostPlanner& planner, unsigned lanes, const PackSet& packs,
                 const std::vector<Shift>& shifts) {
  const std::size_t row_length = table.size() / shifts.size();
  const unsigned run = lanes == 1 ? device::kItemBlock : 1;
  std::vector<SitePlace> sites(lanes);
  const auto visit = [&](unsigned pack, int k) {
    Neighbour& entry = table[k * row_length + pack - packs.first];
    if (entry.is_ghost == 0) return;
    for (unsigned lane = 0; lane < lanes; ++lane) sites[lane] = shifts[k].place(pack * lanes + lane);
    entry = {planner.ghost_with(sites, k), 0, 1};
  };
  unsigned first = 0;
  for (int chunk = 0; chunk < kChunks; ++chunk) {
    for (; first < chunk_end(packs.count, chunk); first += run) {
      for (int k = 0; k < std::ssize(shifts); ++k) {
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
  std::vector<Shift> shifts;
  for (std::size_t k = 0; k < offsets.size(); ++k)
    fill_row(&table[k * row_length], shifts.emplace_back(geometry, layout, offsets[k]), packs);

  reads_ghost.resize(packs.count);
  if (std::ranges::any_of(shifts, &Shift::crosses_ranks)) {
    GhostPlanner planner(layout.lanes());
    find_ghosts(table, planner, layout.lanes(), packs, shifts);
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
