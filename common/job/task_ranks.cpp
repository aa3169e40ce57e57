#include "common/job/task_ranks.h"

#include <algorithm>
#include <utility>

#include "common/job/cost.h"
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

}  // namespace quarry
