// On how many ranks of a pool one task of a job may run.
#pragma once

#include <cstdint>
#include <vector>

#include "quarry/v1/job.pb.h"
#include "quarry/v1/pool.pb.h"

namespace quarry {

/// A task gets fewer ranks than it could use only if it can then commit within this time. That bounds the work that a
/// time limit destroys, and the time for which other groups wait for it.
inline constexpr double kLongestNarrowSeconds = 600;

/// The sizes of the groups that may run a task of a job that fits the pool, in ascending order. The last is that of
/// widest_group(). All of them give the same bits.
std::vector<std::uint32_t> task_ranks(const v1::Job& job, const v1::Pool& pool);

/// The number of groups into which a task's ranks divide, each to solve for other sources of one step. Besides the
/// job's own memory, a group needs `held_site_bytes` for propagators that it has not yet handed back.
int source_groups(const v1::Job& job, const v1::Pool& ranks, int sources, std::uint64_t held_site_bytes);

}  // namespace quarry
