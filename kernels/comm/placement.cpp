#include "kernels/comm/placement.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

namespace quarry {
namespace {

/// The ranks of each node. The nodes come in the order of their first ranks.
std::vector<std::vector<int>> ranks_by_node(const std::vector<int>& nodes) {
  std::map<int, std::size_t> places;
  std::vector<std::vector<int>> groups;
  for (int rank = 0; rank < std::ssize(nodes); ++rank) {
    const auto [entry, is_new] = places.try_emplace(nodes[rank], groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(rank);
  }
  return groups;
}

std::optional<Coordinate> best_brick(const Coordinate& local_extents, const Coordinate& grid, std::size_t ranks) {
  std::optional<Coordinate> best;
  std::uint64_t least_sites = 0;
  for (std::uint64_t i = 0; i < volume_of(grid); ++i) {
    Coordinate brick = coordinate_of(i, grid);
    for (int& extent : brick) ++extent;
    if (volume_of(brick) != ranks || wrapped(grid, brick) != Coordinate{}) continue;
    std::uint64_t sites = 0;
    for (int mu = 0; mu < kDirections; ++mu) {
      // A direction that one node spans wraps round within it.
      if (brick[mu] < grid[mu]) sites += ranks / brick[mu] * (volume_of(local_extents) / local_extents[mu]);
    }
    if (best && sites >= least_sites) continue;
    best = brick;
    least_sites = sites;
  }
  return best;
}

}  // namespace

std::vector<int> place_ranks(const Coordinate& local_extents, const Coordinate& grid, const std::vector<int>& nodes) {
  const std::vector<std::vector<int>> groups = ranks_by_node(nodes);
  const std::size_t size = groups.front().size();
  const bool are_alike =
      std::ranges::all_of(groups, [&](const std::vector<int>& group) { return group.size() == size; });
  const std::optional<Coordinate> brick = are_alike ? best_brick(local_extents, grid, size) : std::nullopt;

  std::vector<int> ranks;
  if (!brick) {
    for (const std::vector<int>& group : groups) ranks.insert(ranks.end(), group.begin(), group.end());
    return ranks;
  }
  for (std::uint64_t i = 0; i < volume_of(grid); ++i) {
    const Coordinate place = coordinate_of(i, grid);
    Coordinate node{};
    Coordinate node_grid{};
    for (int mu = 0; mu < kDirections; ++mu) {
      node[mu] = place[mu] / (*brick)[mu];
      node_grid[mu] = grid[mu] / (*brick)[mu];
    }
    ranks.push_back(groups[index_of(node, node_grid)][index_of(wrapped(place, *brick), *brick)]);
  }
  return ranks;
}

std::vector<int> assign_devices(const std::vector<std::vector<std::uint64_t>>& visible) {
  // Ranks with little choice go first, so that the others do not take their only GPU.
  std::vector<std::size_t> order(visible.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t rank) { return visible[rank].size(); });
  std::map<std::uint64_t, int> users;
  std::vector<int> indices(visible.size());
  for (const std::size_t rank : order) {
    const auto own = std::ranges::min_element(visible[rank], {}, [&](std::uint64_t gpu) { return users[gpu]; });
    ++users[*own];
    indices[rank] = static_cast<int>(own - visible[rank].begin());
  }
  return indices;
}

}  // namespace quarry
