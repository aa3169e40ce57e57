#include "kernels/comm/stencil_table.h"

#include <bit>
#include <map>
#include <stdexcept>

namespace quarry {
namespace {

struct Place {
  /// The offset of the site's owner from this rank, in the grid of ranks.
  Coordinate rank_offset;
  unsigned slot;
};

Place find_place(const Geometry& geometry, const Layout& layout, unsigned slot, const Coordinate& offset) {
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
      throw std::invalid_argument("a stencil reaches past the next rank's block");
    }
  }
  const unsigned lanes = layout.lanes();
#pragma omp parallel for schedule(static)
  for (unsigned i = 0; i < packs.count; ++i) {
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const Place place = find_place(geometry, layout, (packs.first + i) * lanes + lane, offset);
      if (lane == 0) row[i] = {place.slot / lanes, place.slot % lanes, 0};
      if (place.rank_offset != Coordinate{}) row[i].is_ghost = 1;
    }
  }
}

std::vector<std::uint32_t> in_runs_and_patterns(const std::vector<Neighbour>& table, unsigned packs, unsigned offsets) {
  constexpr unsigned kRun = device::kItemBlock;
  const std::size_t row_length = table.size() / offsets;
  const unsigned runs = (packs + kRun - 1) / kRun;
  // Patterns start on a cache line.
  std::vector<std::uint32_t> words((std::size_t{2} * runs * offsets + kRun - 1) / kRun * kRun);
  std::map<std::array<std::uint32_t, kRun>, std::uint32_t> known;
  for (std::size_t i = 0; i < std::size_t{runs} * offsets; ++i) {
    const Neighbour* run = &table[i % offsets * row_length + i / offsets * kRun];
    const auto first = std::bit_cast<std::uint32_t>(run[0]);
    std::array<std::uint32_t, kRun> pattern{};
    for (unsigned lane = 0; lane < kRun; ++lane) pattern[lane] = std::bit_cast<std::uint32_t>(run[lane]) - first;
    const auto [entry, is_new] = known.try_emplace(pattern, words.size());
    if (is_new) words.insert(words.end(), pattern.begin(), pattern.end());
    words[2 * i] = first;
    words[2 * i + 1] = entry->second;
  }
  return words;
}

class Ghosts {
 public:
  Ghosts(const Geometry& geometry, const Layout& layout) : geometry_(geometry), layout_(layout) {}

  /// Returns the ghost pack that `pack` reads at an offset, and creates it if it is new.
  unsigned find(unsigned pack, const Coordinate& offset) {
    const unsigned lanes = layout_.lanes();
    places_.clear();
    // Lane 0's slot fixes the slots of the other lanes, and each lane's owner is one of 3^4 ranks. Together they
    // identify the ghost.
    std::uint64_t owners = 0;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      places_.push_back(find_place(geometry_, layout_, pack * lanes + lane, offset));
      for (const int distance : places_.back().rank_offset) owners = 3 * owners + (distance + 1);
    }
    const auto [entry, is_new] = known_.try_emplace({places_.front().slot, owners}, known_.size());
    for (unsigned lane = 0; is_new && lane < lanes; ++lane) {
      const Coordinate& side = places_[lane].rank_offset;
      wanted[{geometry_.neighbour(side) != geometry_.rank, side}].emplace_back(places_[lane].slot,
                                                                               entry->second * lanes + lane);
    }
    return entry->second;
  }

  /// The sites to fetch, as pairs of the owner's slot and our ghost slot. The key is whether the owner is another rank,
  /// and its offset in the grid.
  std::map<std::pair<bool, Coordinate>, std::vector<std::pair<unsigned, unsigned>>> wanted;

 private:
  const Geometry& geometry_;
  const Layout& layout_;
  std::vector<Place> places_;
  std::map<std::pair<unsigned, std::uint64_t>, unsigned> known_;
};

}  // namespace

StencilTable::StencilTable(const Geometry& geometry, const Layout& layout, Sites sites,
                           const std::vector<Coordinate>& offsets) {
  const PackSet packs = layout.packs(sites);
  const std::size_t row_length = packs.count + device::kItemBlock;
  std::vector<Neighbour> table(row_length * offsets.size());
  std::vector<bool> reads_ghost(packs.count);
  Ghosts ghosts(geometry, layout);
  std::vector<std::uint8_t> offset_of_ghost;
  for (std::size_t k = 0; k < offsets.size(); ++k) {
    Neighbour* row = &table[k * row_length];
    fill_row(row, geometry, layout, packs, offsets[k]);
    for (unsigned i = 0; i < packs.count; ++i) {
      if (row[i].is_ghost == 0) continue;
      row[i] = {ghosts.find(packs.first + i, offsets[k]), 0, 1};
      reads_ghost[i] = true;
      if (row[i].pack == offset_of_ghost.size()) offset_of_ghost.push_back(k);
    }
    row[packs.count] = row[packs.count - 1];
  }
  for (unsigned i = 0; i < packs.count; ++i) {
    if (reads_ghost[i]) ghost_readers.push_back(packs.first + i);
  }

  // All ranks have the same layout, so the slots that this rank needs from one side are those that it must send to the
  // opposite side.
  std::vector<unsigned> sent;
  std::vector<unsigned> received;
  std::vector<std::uint8_t> wanting;
  for (const auto& [owner, slots] : ghosts.wanted) {
    const auto& [is_another_rank, side] = owner;
    if (is_another_rank) {
      messages.push_back({geometry.neighbour({-side[0], -side[1], -side[2], -side[3]}), geometry.neighbour(side),
                          static_cast<unsigned>(sent.size()), static_cast<unsigned>(slots.size())});
    }
    for (const auto& [from, to] : slots) {
      sent.push_back(from);
      received.push_back(to);
      wanting.push_back(offset_of_ghost[to / layout.lanes()]);
    }
  }
  ghost_lanes = sent.size();
  stride = device::is_gpu() ? offsets.size() : row_length;
  neighbours =
      device::is_gpu() ? Buffer::holding(in_runs_and_patterns(table, packs.count, stride)) : Buffer::holding(table);
  sent_slots = Buffer::holding(sent);
  ghost_slots = Buffer::holding(received);
  wanting_offsets = Buffer::holding(wanting);
}

}  // namespace quarry
