#include "kernels/lattice/shift.h"

#include <map>
#include <stdexcept>

namespace quarry {
namespace {

struct Place {
  /// How many blocks away.
  Coordinate blocks;
  unsigned slot;
};

Place find_place(const Geometry& geometry, const Tiling& tiling, unsigned slot, const Coordinate& offset) {
  Coordinate x = tiling.site(slot);
  Coordinate blocks{};
  for (int mu = 0; mu < kDirections; ++mu) {
    x[mu] += offset[mu];
    if (geometry.is_cut(mu)) blocks[mu] = static_cast<int>(x[mu] >= geometry.local[mu]) - static_cast<int>(x[mu] < 0);
  }
  return {blocks, tiling.slot(wrapped(x, geometry.local))};
}

}  // namespace

Shift::Shift(const Geometry& geometry, const Tiling& tiling, Sites sites, const Coordinate& offset) {
  for (int mu = 0; mu < kDirections; ++mu) {
    if (geometry.is_cut(mu) && std::abs(offset[mu]) > geometry.local[mu]) {
      throw std::invalid_argument("a stencil reaches past the next rank's block");
    }
  }
  const PackSet packs = tiling.packs(sites);
  const unsigned lanes = tiling.lanes();
  std::vector<Neighbour> table(packs.count);
#pragma omp parallel for schedule(static)
  for (unsigned i = 0; i < packs.count; ++i) {
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const Place place = find_place(geometry, tiling, (packs.first + i) * lanes + lane, offset);
      if (lane == 0) table[i] = {place.slot / lanes, place.slot % lanes, 0};
      if (place.blocks != Coordinate{}) table[i].is_ghost = 1;
    }
  }

  // All blocks are alike, so the slots that this rank wants from one side are those it owes to the other.
  std::map<Coordinate, std::vector<std::pair<unsigned, unsigned>>> wanted;
  for (unsigned i = 0; i < packs.count; ++i) {
    if (table[i].is_ghost == 0) continue;
    const auto ghost = static_cast<unsigned>(ghost_readers.size());
    table[i] = {ghost, 0, 1};
    ghost_readers.push_back(packs.first + i);
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const Place place = find_place(geometry, tiling, (packs.first + i) * lanes + lane, offset);
      wanted[place.blocks].emplace_back(place.slot, ghost * lanes + lane);
    }
  }

  std::vector<unsigned> sent;
  std::vector<unsigned> received;
  for (const auto& [blocks, slots] : wanted) {
    const Coordinate back{-blocks[0], -blocks[1], -blocks[2], -blocks[3]};
    legs.push_back({geometry.neighbour(back), geometry.neighbour(blocks), static_cast<unsigned>(sent.size()),
                    static_cast<unsigned>(slots.size())});
    for (const auto& [from, to] : slots) {
      sent.push_back(from);
      received.push_back(to);
    }
  }
  table.push_back(table.back());
  neighbours = Buffer::holding(table);
  sent_slots = Buffer::holding(sent);
  ghost_slots = Buffer::holding(received);
}

}  // namespace quarry
