// How results and checkpoints are committed, and what becomes of their blobs.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "server/refusal.h"
#include "server/scheduler/coordinator.h"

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

/// The stored configuration, and the files that steps saved.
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

/// The task once the commit is applied.
TaskRecord advanced(TaskRecord task, const v1::CommitRequest& request, const v1::Job& job) {
  const std::uint64_t sequence = task.committed_attempt == task.attempt ? task.committed_sequence + 1 : 1;
  require(request.sequence() == sequence, task, fmt::format("have the sequence number {}", sequence));
  task.committed_attempt = task.attempt;
  task.committed_sequence = sequence;
  task.losses = 0;
  task.last_words.clear();

  if (task.source != 0 || !job.has_generate()) {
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

v1::CommitResponse Coordinator::commit(const v1::CommitRequest& request) {
  const Lock lock = lock_for_worker();
  const TaskRecord before = task_of(request.lease());
  const bool repeated = before.committed_sequence > 0 && request.sequence() == before.committed_sequence &&
                        request.lease().attempt() == before.committed_attempt;
  if (repeated) return {};
  require_current(request.lease(), before);

  const TaskRecord task = advanced(before, request, live(before.job).job);
  if (request.has_checkpoint()) require_blob(request.checkpoint().blob(), "the checkpoint");
  for (const std::string& blob : blobs_of(request)) require_blob(blob, "a configuration or a saved file");
  const std::uint64_t updates = task.checkpoint.update() - before.checkpoint.update();
  store_.transaction([&] {
    store_.save(task);
    store_.add_updates(task.job, static_cast<std::int64_t>(updates));
    add_results(before, request);
  });
  ++commits_;
  ++live(task.job).commits;

  LiveLease& lease = leases_.at(task.id);
  const double pieces =
      static_cast<double>(std::max<std::uint64_t>({updates, static_cast<std::uint64_t>(request.results_size()), 1}));
  live(task.job).least_time = (clock_() - std::exchange(lease.committed, clock_())) / pieces;
  lease.heard = lease.moved = lease.committed;
  lease.committed_update = task.checkpoint.update();
  lease.has_committed = true;
  lease.may_have_unknown_uploads = false;
  v1::CommitResponse response;
  if (task.state == TaskState::kLeased) {
    lease.is_outranked = is_outranked(lease);
    response.set_yield(must_yield(lease));
    response.set_idle_pools(idle_pools_for(lease));
  } else {
    leases_.erase(task.id);
  }
  if (task.state == TaskState::kQueued) enqueue(task.job);
  status_changed_.notify_all();
  settle_blobs(request, before, task);
  return response;
}

void Coordinator::add_results(const TaskRecord& before, const v1::CommitRequest& request) {
  if (request.has_partial()) keep_steps(before, request.partial());
  for (const v1::ConfigurationResult& result : request.results()) {
    if (before.source == 0 && result.index() < before.delivered) continue;
    if (const auto deferred = request.deferred().find(result.index()); deferred != request.deferred().end()) {
      const TaskId id = store_.add_waiting_task(before.job, before.job, result.stream(), result.index());
      feed_task(store_.task(id).value(), deferred->second, result);
      continue;
    }
    store_.add_result(before.job, result);
    keep_steps(before, result);
    if (!result.blob().empty()) feed_dependents(before.job, result);
  }
}

void Coordinator::require_blob(const std::string& blob, const std::string& purpose) const {
  if (!blobs_.has(blob)) {
    throw Refusal(Code::kFailedPrecondition, fmt::format("blob {} of {} is missing; send it first", blob, purpose));
  }
}

void Coordinator::settle_blobs(const v1::CommitRequest& request, const TaskRecord& before, const TaskRecord& after) {
  for (const std::string& blob : blobs_of(request)) blobs_.claim(blob);
  if (after.checkpoint.blob() != before.checkpoint.blob()) blobs_.claim(after.checkpoint.blob());
  if (after.spare.blob() != before.spare.blob()) replaced_blobs_.insert(before.spare.blob());
  if (before.source == before.job && after.state == TaskState::kDone) replaced_blobs_.insert(before.work.blob());
  replaced_blobs_.erase("");
  delete_replaced_blobs();
}

void Coordinator::delete_replaced_blobs() {
  if (replaced_blobs_.empty() || has_unknown_uploads()) return;
  // After a power cut, the state must not name a blob that is gone.
  store_.sync();
  std::erase_if(replaced_blobs_, [&](const std::string& blob) { return store_.is_named(blob) || blobs_.remove(blob); });
}

bool Coordinator::has_unknown_uploads() const {
  return std::ranges::any_of(leases_, [](const auto& entry) { return entry.second.may_have_unknown_uploads; });
}

}  // namespace quarry::server
