#include "server/scheduler/tasks/split_policy.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "common/job/fit.h"
#include "common/job/task_ranks.h"

namespace quarry::server {
namespace {

bool is_last_attempt(int losses) { return losses + 1 >= kMostLosses; }

}  // namespace

std::uint32_t SplitPolicy::group_ranks_for(const v1::Pool& pool) {
  if (!can_split(pool)) return 0;
  const std::uint32_t ranks = best_layout(candidates_for(pool), pool).group_ranks;
  return ranks == pool.ranks() ? 0 : ranks;
}

bool SplitPolicy::must_rejoin(const v1::Pool& pool) {
  if (pools_.is_rejoining(pool.id())) return true;
  return leases_.tasks_held_by(pool.id()).empty() && group_ranks_for(pool) != pool.group().ranks();
}

std::optional<TaskRecord> SplitPolicy::choose(const v1::Pool& pool) {
  std::optional<TaskRecord> next = queue_.choose(pool, leases_.holdings());
  if (!next || !pool.has_group()) return next;
  // A crash takes all groups with it, so a task's last attempt has the pool to itself.
  const std::vector<TaskId> held = leases_.tasks_held_by(pool.id());
  if (held.size() == 1 && is_last_attempt(store_.task(held.front()).value().losses)) return std::nullopt;
  const auto suits_group = [&](const TaskRecord& task) {
    return suits({task.job, task.losses}, pool, pool.group().ranks()) &&
           (held.empty() || !is_last_attempt(task.losses));
  };
  // If the pool would go to a task that needs other groups, small tasks must not pass it, or it would wait for ever.
  std::optional<TaskRecord> first = queue_.choose(pool, leases_.holdings(pool.id()));
  if (!first || !suits_group(*first)) return std::nullopt;
  return suits_group(*next) ? next : first;
}

bool SplitPolicy::should_regroup(TaskId task) {
  const std::string& id = leases_.at(task).pool;
  const std::uint32_t group_ranks = pools_.group_ranks(id);
  if (group_ranks == 0) return false;
  // Only chains can yield without loss. One of them decides for all, since the cost grows with the number of groups.
  const std::vector<TaskId> held = leases_.tasks_held_by(id);
  if (task != held.front() || !are_chains(held)) return false;
  const v1::Pool& pool = *pools_.find(id);
  const std::vector<Candidate> tasks = candidates_for(pool);
  // Groups idle until the last has committed, so a gain of less than a third is not worth it.
  return 3 * best_layout(tasks, pool).busy_ranks >= 4 * busy_ranks(tasks, pool, group_ranks);
}

int SplitPolicy::chains_to_spread(const v1::Pool& like) {
  int chains = 0;
  for (const v1::Pool& pool : pools_.connected()) {
    const std::uint32_t group_ranks = pools_.group_ranks(pool.id());
    if (group_ranks == 0 || like.ranks() < pool.ranks()) continue;
    const std::vector<TaskId> held = leases_.tasks_held_by(pool.id());
    const auto would_gain = [&](TaskId task) {
      const JobInfo& job = jobs_.at(leases_.at(task).job);
      return group_ranks < widest_group(shape_of(job.job), pool).ranks() && !why_cannot_run(job, like);
    };
    if (!held.empty() && are_chains(held) && std::ranges::all_of(held, would_gain))
      chains += static_cast<int>(held.size()) - 1;
  }
  return chains;
}

Seconds SplitPolicy::on_widest_group(const LeaseState& lease, Seconds time) {
  const v1::Pool* pool = pools_.find(lease.pool);
  if (!lease.group || pool == nullptr) return time;
  return time * lease.ranks / widest_group(shape_of(jobs_.at(lease.job).job), *pool).ranks();
}

std::vector<std::uint32_t> SplitPolicy::sizes_for(const Candidate& task, const v1::Pool& pool) {
  const JobInfo& job = jobs_.at(task.job);
  std::vector<std::uint32_t> sizes = task_ranks(job.job, pool);
  const std::uint32_t widest = sizes.back();
  if (is_last_attempt(task.losses)) return {widest};
  const double longest = std::min(kLongestNarrowSeconds, pool.has_seconds_left() ? pool.seconds_left() : HUGE_VAL);
  std::erase_if(
      sizes, [&](std::uint32_t ranks) { return ranks < widest && job.least_time.count() * widest / ranks > longest; });
  return sizes;
}

bool SplitPolicy::suits(const Candidate& task, const v1::Pool& pool, std::uint32_t ranks) {
  return std::ranges::binary_search(sizes_for(task, pool), ranks);
}

std::vector<SplitPolicy::Candidate> SplitPolicy::candidates_for(const v1::Pool& pool) {
  std::vector<Candidate> tasks;
  for (const TaskId held : leases_.tasks_held_by(pool.id())) tasks.push_back({leases_.at(held).job});
  std::ranges::stable_sort(tasks, std::greater(),
                           [&](const Candidate& task) { return jobs_.at(task.job).job.resources().priority(); });
  const Holdings others = leases_.holdings(pool.id());
  const std::optional<TaskRecord> first = queue_.choose(pool, others);
  if (tasks.empty() && !first) return tasks;

  const std::uint64_t ranks = pool.ranks() + free_ranks_beside(pool, tasks.empty() ? first->job : tasks.front().job);
  const std::vector<TaskId> queued = queue_.first_tasks(pool, others, static_cast<int>(ranks));
  const std::size_t share = ((tasks.size() + queued.size()) * pool.ranks() + ranks - 1) / ranks;
  for (auto id = queued.begin(); id != queued.end() && tasks.size() < share; ++id) {
    const TaskRecord task = store_.task(*id).value();
    tasks.push_back({task.job, task.losses});
  }
  tasks.erase(tasks.begin() + static_cast<std::ptrdiff_t>(share), tasks.end());
  return tasks;
}

std::uint64_t SplitPolicy::free_ranks_beside(const v1::Pool& pool, JobNumber job) {
  std::uint64_t ranks = 0;
  const auto add = [&](const v1::Pool& other) {
    if (other.id() != pool.id() && !why_cannot_run(jobs_.at(job), other)) ranks += other.ranks();
  };
  for (const v1::Pool& other : pools_.idle()) add(other);
  // A pool that has just split is about to take its share.
  for (const v1::Pool& other : pools_.connected()) {
    const std::string& id = other.id();
    if (pools_.group_ranks(id) > 0 && !pools_.is_rejoining(id) && leases_.tasks_held_by(id).empty()) add(other);
  }
  return ranks;
}

std::uint32_t SplitPolicy::busy_ranks(const std::vector<Candidate>& tasks, const v1::Pool& pool,
                                      std::uint32_t group_ranks) {
  const JobInfo& head = jobs_.at(tasks.front().job);
  std::uint32_t busy = 0;
  for (const Candidate& task : tasks) {
    // An urgent task gives up no ranks to its owner's other tasks.
    const JobInfo& job = jobs_.at(task.job);
    if (job.owner == head.owner && job.job.resources().priority() < head.job.resources().priority()) break;
    if (busy + group_ranks > pool.ranks() || !suits(task, pool, group_ranks)) break;
    busy += group_ranks;
  }
  return busy;
}

SplitPolicy::Layout SplitPolicy::best_layout(const std::vector<Candidate>& tasks, const v1::Pool& pool) {
  Layout best;
  if (tasks.empty()) return best;
  for (const std::uint32_t ranks : sizes_for(tasks.front(), pool)) {
    if (best.busy_ranks == pool.ranks()) break;
    if (const std::uint32_t busy = busy_ranks(tasks, pool, ranks); busy > best.busy_ranks) best = {ranks, busy};
  }
  return best;
}

bool SplitPolicy::are_chains(const std::vector<TaskId>& held) const {
  return std::ranges::all_of(held, [&](TaskId task) { return leases_.at(task).is_chain; });
}

}  // namespace quarry::server
