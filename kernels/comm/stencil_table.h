// Where each pack finds the sites at some offsets: in the field, or in a ghost pack that is assembled lane by lane.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/comm/layout.h"
#include "kernels/device/buffer.h"

namespace quarry {

/// Lane l finds its neighbour in lane l ^ flip of this pack.
struct Neighbour {
  std::uint32_t pack : 28, flip : 3, is_ghost : 1;
};

/// The Neighbours of a warp's packs at one offset, as 32-bit words: the first, and where the table has their
/// differences from it. Few such patterns occur, so they stay in a GPU's caches, and the table costs no bandwidth.
struct alignas(8) RunOfNeighbours {
  std::uint32_t first, pattern;
};

struct StencilTable {
  /// The sites that cross to one other block. Every rank sends and receives the same places of its lists.
  struct Message {
    int to_rank, from_rank;
    unsigned first, count;
  };

  /// An offset may reach no further than the next block in a direction that is cut.
  StencilTable(const Geometry& geometry, const Layout& layout, Sites sites, const std::vector<Coordinate>& offsets);

  [[nodiscard]] unsigned own_lanes() const { return messages.empty() ? ghost_lanes : messages.front().first; }

  /// On a CPU, a row of `stride` for each offset, with a Neighbour for each pack of `sites`. Rows are padded, so that
  /// the last pack can prefetch as the others do. On a GPU, a row of `stride` for each warp, with a RunOfNeighbours for
  /// each offset, and then the patterns.
  Buffer neighbours;
  unsigned stride;
  /// The packs that read a ghost. Offsets that want the same ghost share it.
  std::vector<unsigned> ghost_readers;
  unsigned ghost_lanes = 0;
  std::vector<Message> messages;
  /// For each lane of the ghost packs: the slot that is sent, and the ghost slot that receives. First come those that
  /// this rank fills itself, then the messages.
  Buffer sent_slots, ghost_slots;
  /// For the same lanes, a byte: the first offset that wants it.
  Buffer wanting_offsets;
};

}  // namespace quarry
