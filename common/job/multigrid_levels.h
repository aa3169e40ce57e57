// The coarse levels of multigrid, which the kernels and the estimate of memory share. They follow from the global
// lattice alone.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace quarry {

inline constexpr int kMaxCoarseLevels = 3;
/// The outer GCR restarts after so many directions.
inline constexpr int kMultigridDirections = 8;
/// The most directions of a coarse level's GCR. It needs them only where the operator is nearly singular.
inline constexpr int kCoarseDirections = 24;
/// The vectors that a trajectory's set-up handles at once.
inline constexpr int kSeaMultigridBatch = 8;
/// The other solvers take no more right-hand sides than this on a CPU, where more would only leave its caches sooner.
inline constexpr int kMostPlainWilsonRhsOnCpu = 4;

struct CoarseLevel {
  [[nodiscard]] std::uint64_t sites() const {
    return std::uint64_t{1} * extents[0] * extents[1] * extents[2] * extents[3];
  }
  bool operator==(const CoarseLevel&) const = default;

  /// All are even.
  std::array<int, 4> extents;
  /// The near-null vectors that make it, a multiple of 8. Each of its sites has twice as many numbers.
  int vectors;
};

/// The even count of aggregates that comes nearest to giving them this extent. A tie goes to a multiple of 4, which
/// can be halved again, unless that would leave an aggregate less than two sites.
constexpr int aggregates_along(int extent, int block) {
  const int fewer = std::max(2, extent / (2 * block) * 2);
  const int excess = extent - (fewer + 1) * block;
  return excess > 0 || (excess == 0 && fewer % 4 != 0 && 2 * (fewer + 2) <= extent) ? fewer + 2 : fewer;
}

/// `blocks` and `vectors` are for each level, and may be empty. The last of `vectors` serves all further levels. The
/// levels end early where an aggregate would be too small for eight vectors, so a tiny lattice has none.
inline std::vector<CoarseLevel> coarse_levels(const std::array<int, 4>& extents, int colours,
                                              const std::vector<std::array<int, 4>>& blocks = {},
                                              const std::vector<int>& vectors = {}) {
  constexpr int kUsualVectors = 24;
  constexpr std::uint64_t kMostCoarsestSites = 512;
  std::vector<CoarseLevel> levels;
  for (CoarseLevel above{extents, 2 * colours}; levels.size() < kMaxCoarseLevels; above = levels.back()) {
    const std::size_t i = levels.size();
    if (blocks.empty() ? i > 0 && above.sites() <= kMostCoarsestSites : i == blocks.size()) break;
    CoarseLevel level{{}, vectors.empty() ? kUsualVectors : (vectors[std::min(i, vectors.size() - 1)] + 7) / 8 * 8};
    std::int64_t numbers_in_aggregate = above.vectors;
    for (int mu = 0; mu < 4; ++mu) {
      level.extents[mu] = aggregates_along(above.extents[mu], blocks.empty() ? (i == 0 ? 4 : 2) : blocks[i][mu]);
      numbers_in_aggregate *= above.extents[mu] / level.extents[mu];
    }
    level.vectors = static_cast<int>(std::min<std::int64_t>(level.vectors, numbers_in_aggregate / 16 * 8));
    if (level.vectors == 0) break;
    levels.push_back(level);
  }
  return levels;
}

}  // namespace quarry
