#include "server/scheduler/state/lease_table.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "server/refusal.h"

namespace quarry::server {
namespace {

void note_holder(LeaseState& lease, const v1::Pool& pool) {
  lease.ranks = pool.has_group() ? pool.group().ranks() : pool.ranks();
  if (pool.has_group()) lease.group = pool.group().index();
}

}  // namespace

void require_current(const v1::Lease& lease, const TaskRecord& task) {
  if (task.state != TaskState::kLeased || task.attempt != lease.attempt()) {
    throw Refusal(Code::kAborted, fmt::format("attempt {} no longer holds task {}", lease.attempt(), task.id));
  }
}

LeaseTable::LeaseTable(Store& store, JobCatalog& jobs, JobQueue& queue, Clock clock)
    : store_(store), jobs_(jobs), queue_(queue), clock_(std::move(clock)) {
  for (const TaskRecord& task : store_.leased_tasks()) {
    if (task.pool_is_local) {
      requeue(task);
    } else {
      track(task).may_have_unknown_uploads = true;
    }
  }
}

std::vector<TaskId> LeaseTable::tasks_held_by(const std::string& pool) const {
  std::vector<TaskId> tasks;
  for (const auto& [task, lease] : leases_) {
    if (lease.pool == pool) tasks.push_back(task);
  }
  return tasks;
}

Holdings LeaseTable::holdings(const std::string& except) const {
  Holdings held;
  for (const auto& [task, lease] : leases_) {
    if (lease.pool != except) held[lease.owner] += lease.ranks;
  }
  return held;
}

TaskRecord LeaseTable::task_of(const v1::Lease& lease) {
  std::optional<TaskRecord> task = store_.task(lease.task());
  // ABORTED makes a worker drop its task, which it must also do if the coordinator's state has been replaced.
  if (!task) throw Refusal(Code::kAborted, fmt::format("there is no task {}", lease.task()));
  return *std::move(task);
}

LeaseState& LeaseTable::track(const TaskRecord& task) {
  const JobInfo& job = jobs_.at(task.job);
  LeaseState& lease = leases_[task.id];
  lease.job = task.job;
  lease.pool = task.pool;
  lease.owner = job.owner;
  lease.is_chain = is_chain(task, job.job);
  lease.began = lease.last_commit = lease.last_heartbeat = lease.last_progress = clock_();
  lease.committed_update = task.checkpoint.update();
  return lease;
}

const LeaseState& LeaseTable::add(const TaskRecord& task, const v1::Pool& pool) {
  LeaseState& lease = track(task);
  note_holder(lease, pool);
  return lease;
}

bool LeaseTable::record_heartbeat(const v1::HeartbeatRequest& request) {
  LeaseState& lease = leases_.at(request.lease().task());
  lease.last_heartbeat = clock_();
  if (request.progress() != lease.progress) lease.last_progress = lease.last_heartbeat;
  const bool changes_status = request.update() != lease.reported_update || request.activity() != lease.activity ||
                              request.warning() != lease.warning;
  lease.progress = request.progress();
  lease.reported_update = request.update();
  lease.activity = request.activity();
  lease.warning = request.warning();
  note_holder(lease, request.pool());
  return changes_status;
}

Seconds LeaseTable::record_commit(const TaskRecord& task) {
  LeaseState& lease = leases_.at(task.id);
  const Time previous = lease.last_commit;
  lease.last_commit = lease.last_heartbeat = lease.last_progress = clock_();
  lease.committed_update = task.checkpoint.update();
  lease.has_committed = true;
  lease.may_have_unknown_uploads = false;
  return lease.last_commit - previous;
}

void LeaseTable::excuse_silence() {
  for (auto& [task, lease] : leases_) lease.last_heartbeat = clock_();
}

void LeaseTable::renew_all() {
  for (auto& [task, lease] : leases_) lease.last_heartbeat = lease.last_progress = clock_();
}

void LeaseTable::requeue(TaskRecord task) {
  task.state = TaskState::kQueued;
  end(task, [] {});
}

void LeaseTable::fail(TaskRecord task, const v1::Failure& failure) {
  task.state = TaskState::kFailed;
  end_as_failed(task, failure);
}

void LeaseTable::lose(TaskRecord task, const std::string& reason) {
  spdlog::warn("task {} lost its worker: {:?}", task.id, reason);
  ++lost_;
  task.loss_reasons += fmt::format("\n{}. {}", ++task.losses, reason);
  if (task.losses < kMostLosses) {
    requeue(task);
    return;
  }
  std::string name = task.work.blob().empty() ? task.file : task.work.name();
  if (at(task.id).is_chain) name = fmt::format("stream {}", task.place);
  v1::Failure failure;
  failure.set_message(fmt::format("{} lost {} workers in a row:{}", name, task.losses, task.loss_reasons));
  task.state = TaskState::kLostWorkers;
  end_as_failed(task, failure);
}

void LeaseTable::roll_back(TaskRecord task) {
  const v1::Checkpoint gone = std::exchange(task.checkpoint, std::exchange(task.spare, {}));
  task.checkpoint.set_key(gone.key());
  task.delivered = std::max(task.delivered, gone.next_index());
  task.state = TaskState::kQueued;
  spdlog::warn("task {} has lost its checkpoint of update {}, and goes back to update {}", task.id, gone.update(),
               task.checkpoint.update());
  end(task,
      [&] { store_.add_updates(task.job, -static_cast<std::int64_t>(gone.update() - task.checkpoint.update())); });
}

void LeaseTable::end(const TaskRecord& task, const std::function<void()>& more_changes) {
  store_.transaction([&] {
    store_.save(task);
    more_changes();
  });
  remove(task.id);
  queue_.add(task.job);
}

void LeaseTable::end_as_failed(const TaskRecord& task, const v1::Failure& failure) {
  end(task, [&] { store_.add_failure(task.job, failure, task.state == TaskState::kLostWorkers); });
  spdlog::error("task {} failed: {:?}", task.id, failure.message());
}

void LeaseTable::remove_revoked() {
  std::erase_if(leases_, [&](const auto& entry) {
    const std::optional<TaskRecord> task = store_.task(entry.first);
    return !task || task->state != TaskState::kLeased;
  });
}

}  // namespace quarry::server
