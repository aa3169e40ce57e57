// Where each pack finds the sites at one offset: in the field, or in a ghost pack that is assembled lane by lane.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/lattice/tiling.h"
#include "kernels/target/buffer.h"

namespace quarry {

/// Lane l finds its neighbour in lane l ^ flip of this pack.
struct Neighbour {
  std::uint32_t pack : 28, flip : 3, is_ghost : 1;
};

struct Shift {
  /// The sites that cross to one other block. Every rank sends and receives the same places of its lists.
  struct Leg {
    int to_rank, from_rank;
    unsigned first, count;
  };

  /// The offset may reach no further than the next block in a direction that is cut.
  Shift(const Geometry& geometry, const Tiling& tiling, Sites sites, const Coordinate& offset);

  /// A Neighbour for each pack of `sites`, and one more, so that the last can prefetch as the others do.
  Buffer neighbours;
  /// The pack that each ghost pack serves.
  std::vector<unsigned> ghost_readers;
  std::vector<Leg> legs;
  /// For each lane of the ghost packs, leg by leg: the slot that is sent, and the ghost slot that receives.
  Buffer sent_slots, ghost_slots;
};

}  // namespace quarry
