// A stencil table tells each pack where to find its neighbours at a list of offsets: either in the field itself, or in
// a ghost pack, which the halo exchange assembles lane by lane.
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

/// The Neighbours of a warp's 32 packs at one offset, compressed. `first` is the first Neighbour as a 32-bit word, and
/// `pattern` is the place in the table of the differences from it. Few such patterns occur, so they stay in a GPU's
/// caches, and the table costs no bandwidth.
struct alignas(8) RunOfNeighbours {
  std::uint32_t first, pattern;
};

struct StencilTable {
  /// The sites that are sent to one neighbouring rank, as a range of the slot lists. The range is the same on every
  /// rank, for sending and for receiving.
  struct Message {
    int to_rank, from_rank;
    unsigned first, count;
  };

  /// In a partitioned direction, an offset must not reach past the next rank's local lattice.
  StencilTable(const Geometry& geometry, const Layout& layout, Sites sites, const std::vector<Coordinate>& offsets);

  [[nodiscard]] unsigned own_lanes() const { return messages.empty() ? ghost_lanes : messages.front().first; }

  /// On a CPU this has a row of `stride` entries for each offset, with a Neighbour for each pack of `sites`. Rows are
  /// padded, so that the last pack can prefetch as the others do. On a GPU it has a row of `stride` entries for each
  /// warp, with a RunOfNeighbours for each offset, and the patterns follow the rows.
  Buffer neighbours;
  unsigned stride;
  /// The packs that read a ghost. Offsets that need the same ghost pack share it.
  std::vector<unsigned> ghost_readers;
  unsigned ghost_lanes = 0;
  std::vector<Message> messages;
  /// For each lane of the ghost packs, these give the slot that is sent and the ghost slot that receives it. The lanes
  /// that this rank fills itself come first, and then those of the messages.
  Buffer sent_slots, ghost_slots;
  /// For each of the same lanes, this has a byte with the index of the first offset that reads it.
  Buffer wanting_offsets;
};

}  // namespace quarry
