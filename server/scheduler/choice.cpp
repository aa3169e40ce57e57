// Which task a pool gets, and when it should give one back.
#include <fmt/format.h>

#include <algorithm>

#include "common/job/fit.h"
#include "server/scheduler/coordinator.h"

namespace quarry::server {

using Verdict = FairQueue::Verdict;

Holdings Coordinator::holdings() const {
  Holdings held;
  for (const auto& [task, lease] : leases_) held[lease.owner] += lease.ranks;
  return held;
}

std::optional<std::string> Coordinator::why_not(JobNumber number, const v1::Pool& pool) {
  const LiveJob& job = live(number);
  if (pool.has_seconds_left() && pool.seconds_left() < job.least_time.count()) {
    return fmt::format("the job needs {:.0f} s between checkpoints, and the pool has {:.0f} s left",
                       job.least_time.count(), pool.seconds_left());
  }
  return why_unfit(job.job, pool);
}

Verdict Coordinator::verdict_on_unfit(JobNumber number, const v1::Pool& pool) {
  return why_unfit(live(number).job, pool) ? Verdict::kUnfit : Verdict::kPassed;
}

std::optional<TaskRecord> Coordinator::choose(const v1::Pool& pool, const Holdings& held) {
  std::optional<TaskRecord> chosen;
  queue_.offer(held, [&](JobNumber number) {
    const std::vector<TaskId> first = store_.tasks_in(number, TaskState::kQueued, 1);
    if (first.empty() || live(number).is_paused) return Verdict::kEmpty;
    if (why_not(number, pool)) return verdict_on_unfit(number, pool);
    chosen = store_.task(first.front());
    return Verdict::kTaken;
  });
  return chosen;
}

int Coordinator::waiting_tasks(const v1::Pool& pool, int most) {
  const Lock lock(mutex_);
  int count = 0;
  queue_.offer({}, [&](JobNumber number) {
    const auto queued = static_cast<int>(store_.tasks_in(number, TaskState::kQueued, std::max(most - count, 1)).size());
    if (queued == 0 || live(number).is_paused) return Verdict::kEmpty;
    if (why_not(number, pool)) return verdict_on_unfit(number, pool);
    count += queued;
    return count >= most ? Verdict::kTaken : Verdict::kPassed;
  });
  return std::min(count, most);
}

/// It is asked at a commit, where a chain loses nothing by leaving.
bool Coordinator::is_outranked(const LiveLease& lease) {
  if (!lease.is_chain || !pools_.contains(lease.pool)) return false;
  Holdings held = holdings();
  held[lease.owner] -= lease.ranks;
  const std::optional<TaskRecord> rival = choose(pools_[lease.pool].pool, held);
  if (!rival) return false;
  const LiveJob& other = live(rival->job);
  if (other.owner == lease.owner) return other.job.resources().priority() > live(lease.job).job.resources().priority();
  return clock_() - lease.began >= timing_.turn() &&
         queue_.share_of(other.owner, held) < queue_.share_of(lease.owner, held);
}

bool Coordinator::must_yield(const LiveLease& lease) {
  return lease.is_outranked || live(lease.job).is_paused || (local_.stopping && lease.pool == local_.id);
}

std::uint32_t Coordinator::idle_pools_for(const LiveLease& lease) {
  const bool has_room =
      lease.is_chain && !live(lease.job).job.step().empty() &&
      store_.tasks_in(lease.job, TaskState::kQueued, 1).empty() && std::ranges::any_of(pools_, [&](const auto& entry) {
        const KnownPool& known = entry.second;
        return entry.first != lease.pool && known.waiting_call != 0 && !why_not(lease.job, known.pool);
      });
  return has_room ? 1 : 0;
}

std::string Coordinator::why_waiting(JobNumber number) {
  if (store_.tasks_in(number, TaskState::kQueued, 1).empty()) {
    const std::string& id = live(number).job.input().ensemble();
    const std::optional<JobNumber> source = store_.job_with_id(id);
    if (!source) return fmt::format("its ensemble, job {}, was deleted; cancel it", id);
    return fmt::format(
        "waiting for configurations of job {}{}", id,
        has_ended(store_.status(*source)) ? ", which ended early; retry that job, or cancel this one" : "");
  }
  std::optional<std::string> reason;
  for (const auto& [id, known] : pools_) {
    if (!is_present(known)) continue;
    reason = why_not(number, known.pool);
    if (!reason) return "waiting for a free pool";
  }
  if (!reason && !local_.failure.empty()) reason = fmt::format("the local pool cannot start: {}", local_.failure);
  const std::string held = why_held_back(live(number).job.resources().pool());
  return reason.value_or("waiting for a pool") + (held.empty() ? "" : "; " + held);
}

}  // namespace quarry::server
