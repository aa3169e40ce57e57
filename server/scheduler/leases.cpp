// How tasks are leased, renewed and lost.
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "common/job/facts.h"
#include "server/refusal.h"
#include "server/scheduler/coordinator.h"

namespace quarry::server {
namespace {

constexpr int kMostLosses = 3;
// Heartbeats also move progress bars.
constexpr Seconds kLongestHeartbeat{1};

}  // namespace

std::optional<v1::Task> Coordinator::acquire(const v1::Pool& pool, const Abandoned& abandoned) {
  Lock lock = lock_for_worker();
  const std::uint64_t call = hear(pool).waiting_call = ++acquire_calls_;
  if (const auto held = task_held_by(pool.id())) requeue(store_.task(*held).value());

  const auto deadline = std::chrono::steady_clock::now() + timing_.acquire;
  const auto is_latest_call = [&] { return pools_.contains(pool.id()) && pools_[pool.id()].waiting_call == call; };
  const auto stop_waiting = [&] {
    if (is_latest_call()) hear(pool).waiting_call = 0;
  };
  std::optional<v1::Task> task;
  try {
    while (is_latest_call() && !abandoned() && !(local_.stopping && pool.id() == local_.id)) {
      task = lease_to(pool);
      const Seconds left = deadline - std::chrono::steady_clock::now();
      if (task || left <= Seconds::zero()) break;
      wait(work_queued_, lock, left);
    }
  } catch (...) {
    stop_waiting();
    throw;
  }
  stop_waiting();
  return task;
}

std::optional<v1::Task> Coordinator::lease_to(const v1::Pool& pool) {
  std::optional<TaskRecord> task = choose(pool, holdings());
  if (!task) return std::nullopt;
  task->state = TaskState::kLeased;
  ++task->attempt;
  task->pool = pool.id();
  task->pool_is_local = pool.id() == local_.id;
  v1::Task described = describe(*task, live(task->job).job);
  store_.transaction([&] {
    store_.save(*task);
    add_known_steps(*task, pool, described);
  });
  LiveLease& lease = track(*task);
  lease.ranks = pool.ranks();
  described.set_idle_pools(idle_pools_for(lease));
  status_changed_.notify_all();
  spdlog::info("task {} of job {} goes to pool {:?}", task->id, described.job_id(), pool.name());
  return described;
}

v1::Task Coordinator::describe(const TaskRecord& task, const v1::Job& job) {
  v1::Task described;
  described.mutable_lease()->set_task(task.id);
  described.mutable_lease()->set_attempt(task.attempt);
  described.set_job_id(live(task.job).id);
  *described.mutable_job() = job;
  described.set_heartbeat_seconds(std::min(timing_.lease / 5, kLongestHeartbeat).count());
  for (const std::string& name : step_files(job))
    (*described.mutable_step_files())[name] = store_.blob_of_file(task.job, name);
  const std::string blob = task.file.empty() ? "" : store_.blob_of_file(task.job, task.file);
  if (!task.work.blob().empty()) {
    *described.mutable_file() = task.work;
  } else if (job.has_generate()) {
    v1::ChainTask& chain = *described.mutable_chain();
    chain.set_stream(task.place);
    if (!task.checkpoint.blob().empty()) *chain.mutable_checkpoint() = task.checkpoint;
    chain.set_start_blob(blob);
  } else {
    v1::FileTask& file = *described.mutable_file();
    file.set_index(task.place);
    file.set_blob(blob);
    file.set_name(task.file);
  }
  return described;
}

Coordinator::LiveLease& Coordinator::track(const TaskRecord& task) {
  LiveLease& lease = leases_[task.id];
  lease.job = task.job;
  lease.pool = task.pool;
  lease.owner = live(task.job).owner;
  lease.is_chain = task.source == 0 && live(task.job).job.has_generate();
  lease.began = lease.committed = lease.heard = lease.moved = clock_();
  lease.committed_update = task.checkpoint.update();
  return lease;
}

v1::HeartbeatResponse Coordinator::heartbeat(const v1::HeartbeatRequest& request) {
  const Lock lock = lock_for_worker();
  require_current(request.lease(), task_of(request.lease()));
  hear(request.pool());
  LiveLease& lease = leases_.at(request.lease().task());
  lease.heard = clock_();
  if (request.progress() != lease.progress) lease.moved = lease.heard;
  if (request.update() != lease.reported_update || request.activity() != lease.activity ||
      request.warning() != lease.warning)
    status_changed_.notify_all();
  lease.progress = request.progress();
  lease.reported_update = request.update();
  lease.activity = request.activity();
  lease.warning = request.warning();
  lease.ranks = request.pool().ranks();
  v1::HeartbeatResponse response;
  response.set_yield(must_yield(lease));
  response.set_idle_pools(idle_pools_for(lease));
  return response;
}

void Coordinator::release(const v1::ReleaseTaskRequest& request) {
  const Lock lock(mutex_);
  TaskRecord task = task_of(request.lease());
  require_current(request.lease(), task);
  if (request.reason() == v1::ReleaseTaskRequest::REASON_STOPPING) {
    const LiveLease& lease = leases_.at(task.id);
    Seconds& least = live(task.job).least_time;
    if (!lease.has_committed && !must_yield(lease)) least = std::max<Seconds>(least, clock_() - lease.began);
    requeue(task);
  } else if (request.reason() == v1::ReleaseTaskRequest::REASON_FAILED) {
    if (go_back(task)) return;
    task.state = TaskState::kFailed;
    end_lease(task, request.failure());
  } else {
    lose(task, request.failure().message());
  }
}

std::vector<std::string> Coordinator::expire_leases() {
  const Time asked = clock_();
  const Lock lock(mutex_);
  const Time now = clock_();
  // A call that has waited for the disk has kept the heartbeats waiting too.
  if (now - asked > timing_.lease / 10) {
    for (auto& [task, lease] : leases_) lease.heard = lease.moved = now;
  }
  queue_.account(holdings(), now - std::exchange(accounted_, now));
  std::vector<std::string> losers;
  for (const auto& [task, lease] : std::map(leases_)) {
    const bool silent = now - lease.heard > timing_.lease;
    if (!silent && now - lease.moved <= timing_.stall()) continue;
    const std::string& name = pools_.contains(lease.pool) ? pools_[lease.pool].pool.name() : lease.pool;
    lose(store_.task(task).value(),
         silent ? fmt::format("pool {:?} was silent for {:g} s", name, timing_.lease.count())
                : fmt::format("pool {:?} made no progress for {:g} s", name, timing_.stall().count()));
    losers.push_back(lease.pool);
  }
  std::erase_if(pools_, [&](const auto& entry) { return !is_present(entry.second); });
  blobs_.forget_old_uploads();
  delete_replaced_blobs();
  return losers;
}

void Coordinator::renew_leases() {
  const Lock lock(mutex_);
  for (auto& [task, lease] : leases_) lease.heard = lease.moved = clock_();
}

TaskRecord Coordinator::task_of(const v1::Lease& lease) {
  std::optional<TaskRecord> task = store_.task(lease.task());
  // A worker that outlives the coordinator's state must drop its task too.
  if (!task) throw Refusal(Code::kAborted, fmt::format("there is no task {}", lease.task()));
  return *std::move(task);
}

void Coordinator::require_current(const v1::Lease& lease, const TaskRecord& task) {
  if (task.state != TaskState::kLeased || task.attempt != lease.attempt()) {
    throw Refusal(Code::kAborted, fmt::format("attempt {} no longer holds task {}", lease.attempt(), task.id));
  }
}

std::optional<TaskId> Coordinator::task_held_by(const std::string& pool) const {
  for (const auto& [task, lease] : leases_) {
    if (lease.pool == pool) return task;
  }
  return std::nullopt;
}

void Coordinator::requeue(TaskRecord task) {
  task.state = TaskState::kQueued;
  end_lease(task, std::nullopt);
}

/// A chain whose checkpoint is gone computes the same bits again from the one before, or else from its start.
bool Coordinator::go_back(TaskRecord task) {
  if (task.checkpoint.blob().empty() || blobs_.has(task.checkpoint.blob())) return false;
  const v1::Checkpoint lost = std::exchange(task.checkpoint, std::exchange(task.spare, {}));
  task.checkpoint.set_key(lost.key());
  task.delivered = std::max(task.delivered, lost.next_index());
  task.state = TaskState::kQueued;
  spdlog::warn("task {} has lost its checkpoint of update {}, and goes back to update {}", task.id, lost.update(),
               task.checkpoint.update());
  store_.transaction([&] {
    store_.save(task);
    store_.add_updates(task.job, -static_cast<std::int64_t>(lost.update() - task.checkpoint.update()));
  });
  leases_.erase(task.id);
  enqueue(task.job);
  return true;
}

void Coordinator::lose(TaskRecord task, const std::string& last_words) {
  spdlog::warn("task {} lost its worker: {:?}", task.id, last_words);
  ++lost_leases_;
  task.last_words += fmt::format("\n{}. {}", ++task.losses, last_words);
  if (task.losses < kMostLosses) {
    requeue(task);
    return;
  }
  std::string name = task.work.blob().empty() ? task.file : task.work.name();
  if (leases_.at(task.id).is_chain) name = fmt::format("stream {}", task.place);
  v1::Failure failure;
  failure.set_message(fmt::format("{} lost {} workers in a row:{}", name, task.losses, task.last_words));
  task.state = TaskState::kLostWorkers;
  end_lease(task, failure);
}

void Coordinator::end_lease(const TaskRecord& task, const std::optional<v1::Failure>& failure) {
  store_.transaction([&] {
    store_.save(task);
    if (failure) store_.add_failure(task.job, *failure, task.state == TaskState::kLostWorkers);
  });
  if (failure) spdlog::error("task {} failed: {:?}", task.id, failure->message());
  leases_.erase(task.id);
  enqueue(task.job);
}

}  // namespace quarry::server
