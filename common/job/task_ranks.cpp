#include "common/job/task_ranks.h"

#include <algorithm>
#include <utility>

#include "common/job/cost.h"
#include "common/job/facts.h"
#include "common/job/fit.h"
#include "common/job/memory.h"
#include "common/job/step_definition.h"

namespace quarry {
namespace {

bool has_bits_of_one_grid(const v1::Job& job) {
  return std::ranges::any_of(job.step(),
                             [](const v1::Step& step) { return definition_of(step).depends_on_grid(step); });
}

/// A smaller batch of sources would lose the speed that a narrow group is meant to gain.
bool is_wide_enough(const v1::Job& job, const v1::Pool& group) {
  return std::cmp_greater_equal(group.ranks(), job.resources().ranks()) && has_room_for(job, group, kFullBatch) &&
         estimated_seconds_to_commit(job, group) <= kLongestNarrowSeconds;
}

}  // namespace

std::vector<std::uint32_t> task_ranks(const v1::Job& job, const v1::Pool& pool) {
  const std::uint32_t widest = widest_group(shape_of(job), pool).ranks();
  std::vector<std::uint32_t> sizes;
  // The queue decides among the sizes, and a Fourier transform's rounding must not depend on the queue.
  if (can_split(pool) && !has_bits_of_one_grid(job)) {
    for (const std::uint64_t ranks : rank_counts(shape_of(job))) {
      if (ranks >= widest) break;
      if (!sizes.empty() || is_wide_enough(job, group_of_ranks(pool, ranks))) sizes.push_back(ranks);
    }
  }
  sizes.push_back(widest);
  return sizes;
}

int source_groups(const v1::Job& job, const v1::Pool& ranks, int sources, std::uint64_t held_site_bytes) {
  // On a larger local lattice, halos cost so little that copying the links would not pay.
  const std::uint64_t most_sites = ranks.device() == v1::Pool::DEVICE_CUDA ? 32 * 32 * 32 * 32 : 16 * 16 * 16 * 16;
  const std::uint64_t sites = volume_of(job) / ranks.ranks();
  const std::uint64_t own_bytes = memory_needed(job, ranks.device()) / ranks.ranks();
  for (int groups = std::min<int>(sources, static_cast<int>(ranks.ranks())); groups > 1; --groups) {
    const int idle_in_last_round = (groups - sources % groups) % groups;
    const std::uint64_t bytes = own_bytes + groups * (own_bytes + sites * held_site_bytes);
    if (ranks.ranks() % groups == 0 && groups * sites <= most_sites && 8 * idle_in_last_round <= sources &&
        bytes <= ranks.memory_per_rank() / 4 * 3) {
      return groups;
    }
  }
  return 1;
}

}  // namespace quarry
