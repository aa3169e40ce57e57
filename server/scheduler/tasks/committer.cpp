#include "server/scheduler/tasks/committer.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/refusal.h"
#include "server/store/require_blob.h"

namespace quarry::server {
namespace {

void require(bool holds, const TaskRecord& task, std::string_view rule) {
  if (!holds) throw Refusal(Code::kFailedPrecondition, fmt::format("a commit to task {} must {}", task.id, rule));
}

void require_results(const v1::CommitRequest& request, const TaskRecord& task, std::uint64_t stream,
                     std::uint64_t first, std::uint64_t end) {
  std::uint64_t next = first;
  const bool in_order = std::ranges::all_of(request.results(), [&](const v1::ConfigurationResult& result) {
    return result.stream() == stream && result.index() == next++;
  });
  require(in_order && next == end, task,
          fmt::format("hold the results of stream {} from {} to before {}", stream, first, end));
}

/// The blobs of the stored configuration and of the files that steps saved.
std::vector<std::string> blobs_of(const v1::ConfigurationResult& result) {
  std::vector<std::string> blobs;
  if (!result.blob().empty()) blobs.push_back(result.blob());
  for (const v1::StepResult& step : result.steps()) {
    for (const v1::SavedFile& file : step.files()) blobs.push_back(file.blob());
  }
  return blobs;
}

std::vector<std::string> blobs_of(const v1::CommitRequest& request) {
  std::vector<std::string> blobs = blobs_of(request.partial());
  for (const auto& result : request.results()) std::ranges::move(blobs_of(result), std::back_inserter(blobs));
  for (const auto& [index, blob] : request.deferred()) {
    if (std::ranges::count(blobs, blob) == 0) blobs.push_back(blob);
  }
  return blobs;
}

/// The task with the commit applied. Throws Refusal unless the commit is the next one of this task.
TaskRecord advanced(TaskRecord task, const v1::CommitRequest& request, const v1::Job& job) {
  const std::uint64_t sequence = task.committed_attempt == task.attempt ? task.committed_sequence + 1 : 1;
  require(request.sequence() == sequence, task, fmt::format("have the sequence number {}", sequence));
  task.committed_attempt = task.attempt;
  task.committed_sequence = sequence;
  task.losses = 0;
  task.loss_reasons.clear();

  if (!is_chain(task, job)) {
    require(!request.has_checkpoint() && request.deferred().empty(), task, "have no checkpoint, and defer nothing");
    if (request.has_partial() && !request.finished() && request.results().empty()) return task;
    require_results(request, task, task.stream, task.place, task.place + 1);
    require(request.finished(), task, "finish it");
    task.state = TaskState::kDone;
    task.work.Clear();
    return task;
  }
  const auto configurations = static_cast<std::uint64_t>(job.generate().configurations());
  const v1::Checkpoint next = request.has_checkpoint() ? request.checkpoint() : task.checkpoint;
  require_results(request, task, task.place, task.checkpoint.next_index(), next.next_index());
  require(next.next_index() <= configurations, task, "stay within the job's configurations");
  require(next.update() >= task.checkpoint.update(), task, "not go back in the chain");
  require(!next.blob().empty(), task, "have a checkpoint with a blob");
  if (next.blob() != task.checkpoint.blob()) task.spare = task.checkpoint;
  task.checkpoint = next;
  if (request.finished()) task.state = next.next_index() == configurations ? TaskState::kDone : TaskState::kQueued;
  return task;
}

}  // namespace

v1::CommitResponse Committer::commit(const v1::CommitRequest& request) {
  const TaskRecord before = leases_.task_of(request.lease());
  const bool is_repeat = before.committed_sequence > 0 && request.sequence() == before.committed_sequence &&
                         request.lease().attempt() == before.committed_attempt;
  if (is_repeat) return {};
  require_current(request.lease(), before);

  const TaskRecord task = advanced(before, request, jobs_.at(before.job).job);
  if (request.has_checkpoint()) require_blob(blobs_, request.checkpoint().blob(), "the checkpoint");
  for (const std::string& blob : blobs_of(request)) require_blob(blobs_, blob, "a configuration or a saved file");
  const std::uint64_t updates = task.checkpoint.update() - before.checkpoint.update();
  store_.transaction([&] {
    store_.save(task);
    store_.add_updates(task.job, static_cast<std::int64_t>(updates));
    add_results(before, request);
  });

  ++count_;
  const auto pieces = std::max<std::uint64_t>({updates, static_cast<std::uint64_t>(request.results_size()), 1});
  const Seconds each = leases_.record_commit(task) / static_cast<double>(pieces);
  jobs_.record_commit(task.job, splits_.on_widest_group(leases_.at(task.id), each));
  v1::CommitResponse response = continue_or_end(task);
  wakeups_.notify_watchers();
  settle_blobs(request, before, task);
  return response;
}

void Committer::add_results(const TaskRecord& before, const v1::CommitRequest& request) {
  if (request.has_partial()) cache_steps(before, request.partial());
  for (const v1::ConfigurationResult& result : request.results()) {
    // A chain that was rolled back sends some results a second time.
    if (before.source == 0 && result.index() < before.delivered) continue;
    if (const auto deferred = request.deferred().find(result.index()); deferred != request.deferred().end()) {
      const TaskId id = store_.add_waiting_task(before.job, before.job, result.stream(), result.index());
      feeder_.feed_task(store_.task(id).value(), deferred->second, result);
      continue;
    }
    store_.add_result(before.job, result);
    cache_steps(before, result);
    if (!result.blob().empty()) feeder_.feed_dependents(before.job, result);
  }
}

void Committer::cache_steps(const TaskRecord& task, const v1::ConfigurationResult& result) {
  // A cache key holds the pool's build and device, which after a restart are unknown until its next heartbeat.
  if (const v1::Pool* pool = pools_.find(task.pool)) cache_.insert(task, *pool, result);
}

v1::CommitResponse Committer::continue_or_end(const TaskRecord& task) {
  v1::CommitResponse response;
  if (task.state != TaskState::kLeased) {
    leases_.remove(task.id);
    if (task.state == TaskState::kQueued) queue_.add(task.job);
    return response;
  }
  const LeaseState& lease = leases_.at(task.id);
  if (splits_.should_regroup(task.id)) pools_.rejoin(lease.pool);
  leases_.set_preempted(task.id, (lease.is_chain && pools_.is_rejoining(lease.pool)) || policy_.should_preempt(lease));
  response.set_yield(policy_.must_yield(lease));
  response.set_idle_pools(policy_.idle_pools_for(lease));
  return response;
}

void Committer::settle_blobs(const v1::CommitRequest& request, const TaskRecord& before, const TaskRecord& after) {
  for (const std::string& blob : blobs_of(request)) blobs_.claim(blob);
  if (after.checkpoint.blob() != before.checkpoint.blob()) blobs_.claim(after.checkpoint.blob());
  if (after.spare.blob() != before.spare.blob()) garbage_.retire(before.spare.blob());
  if (before.source == before.job && after.state == TaskState::kDone) garbage_.retire(before.work.blob());
  garbage_.delete_retired();
}

}  // namespace quarry::server
