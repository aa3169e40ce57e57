#include "kernels/comm/placement.h"

#include <gmock/gmock.h>

#include <numeric>

namespace quarry {
namespace {

using testing::ElementsAre;

/// The number of sites on faces between different nodes.
std::uint64_t sites_between_nodes(const Coordinate& local, const Coordinate& grid, const std::vector<int>& nodes) {
  const std::vector<int> ranks = place_ranks(local, grid, nodes);
  std::vector<int> all(nodes.size());
  std::iota(all.begin(), all.end(), 0);
  EXPECT_THAT(ranks, testing::UnorderedElementsAreArray(all));
  EXPECT_EQ(ranks.front(), 0);

  std::uint64_t sites = 0;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    for (int mu = 0; mu < kDirections; ++mu) {
      Coordinate next = coordinate_of(i, grid);
      ++next[mu];
      if (nodes[ranks[i]] != nodes[ranks[index_of(wrapped(next, grid), grid)]]) sites += volume_of(local) / local[mu];
    }
  }
  return sites;
}

TEST(Placement, KeepsTheLargestFacesWithinANodeHoweverTheLauncherDealsTheRanks) {
  // The face across t has 4096 sites, and that across z 1024.
  const Coordinate local{16, 16, 16, 4};
  EXPECT_EQ(sites_between_nodes(local, {1, 1, 2, 2}, {0, 0, 2, 2}), 4 * 1024);
  EXPECT_EQ(sites_between_nodes(local, {1, 1, 2, 2}, {0, 1, 0, 1}), 4 * 1024);
}

TEST(Placement, GivesEachNodeACompactBrick) {
  std::vector<int> nodes(64);
  for (int rank = 0; rank < 64; ++rank) nodes[rank] = rank / 8;
  // A brick of 2 x 2 x 2 in a grid of 4 x 4 x 4 has four faces ahead of it in each direction.
  EXPECT_EQ(sites_between_nodes({8, 8, 8, 8}, {1, 4, 4, 4}, nodes), 8 * 12 * 512);
}

TEST(Placement, PlacesEveryRankOfUnequalNodes) {
  EXPECT_EQ(sites_between_nodes({4, 4, 4, 4}, {1, 1, 1, 6}, {0, 1, 0, 1, 0, 0}), 2 * 64);
}

TEST(Placement, GivesEachRankItsOwnGpuUnderAnyBinding) {
  EXPECT_THAT(assign_devices({{7, 8}, {7, 8}}), ElementsAre(0, 1));
  EXPECT_THAT(assign_devices({{7}, {8}}), ElementsAre(0, 0));
  // The ranks alternate between two sockets, and each sees the GPUs of its socket.
  EXPECT_THAT(assign_devices({{1, 2}, {3, 4}, {1, 2}, {3, 4}}), ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(assign_devices({{1, 2}, {1}}), ElementsAre(1, 0));
  EXPECT_THAT(assign_devices({{1, 2}, {1, 2}, {1, 2}, {1, 2}}), ElementsAre(0, 1, 0, 1));
}

}  // namespace
}  // namespace quarry
