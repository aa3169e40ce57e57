// A stencil table tells each pack where to find its neighbours at a list of offsets: either in the field itself, or in
// a ghost pack, which the halo exchange fills.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/comm/ghost_plan.h"
#include "kernels/comm/layout.h"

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
  /// In a partitioned direction, an offset must not reach past the next rank's local lattice.
  StencilTable(const Geometry& geometry, const Layout& layout, Sites sites, const std::vector<Coordinate>& offsets);

  /// On a CPU this has a row of `stride` entries for each offset, with a Neighbour for each pack of `sites`. Rows are
  /// padded, so that the last pack can prefetch as the others do. On a GPU it has a row of `stride` entries for each
  /// warp, with a RunOfNeighbours for each offset, and the patterns follow the rows.
  Buffer neighbours;
  unsigned stride;
  /// For each pack of `sites`.
  std::vector<bool> reads_ghost;
  GhostPlan ghosts;
};

}  // namespace quarry
