// Which rank takes which place in the grid, and which GPU.
#pragma once

#include <vector>

#include "kernels/comm/geometry.h"

namespace quarry {

/// Returns the rank at each place of the grid, with x fastest, given a number for each rank's node. Each node gets the
/// brick of the grid that leaves the fewest sites on faces to other nodes. If nodes differ in size, or no brick fits,
/// ranks are placed node by node in the grid's order. Rank 0 is always at the origin.
std::vector<int> place_ranks(const Coordinate& local_extents, const Coordinate& grid, const std::vector<int>& nodes);

/// Given the GPUs that each of a node's ranks sees, returns for each rank the index of its own among them. A launcher
/// may show a rank all GPUs, those of its socket, or one. Each rank takes the one that the fewest have taken.
std::vector<int> assign_devices(const std::vector<std::vector<std::uint64_t>>& visible);

}  // namespace quarry
