// How results and checkpoints are committed, and what becomes of their blobs.
#include <fmt/format.h>

#include <algorithm>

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

/// The task once the commit is applied.
TaskRecord advanced(TaskRecord task, const v1::CommitRequest& request, const v1::Job& job) {
  const std::uint64_t sequence = task.committed_attempt == task.attempt ? task.committed_sequence + 1 : 1;
  require(request.sequence() == sequence, task, fmt::format("have the sequence number {}", sequence));
  task.committed_attempt = task.attempt;
  task.committed_sequence = sequence;
  task.losses = 0;
  task.last_words.clear();

  if (!job.has_generate()) {
    require_results(request, task, 0, task.place, task.place + 1);
    require(request.finished() && !request.has_checkpoint(), task, "finish it, with no checkpoint");
    task.state = TaskState::kDone;
    return task;
  }
  const auto configurations = static_cast<std::uint64_t>(job.generate().configurations());
  const v1::Checkpoint next = request.has_checkpoint() ? request.checkpoint() : task.checkpoint;
  require_results(request, task, task.place, task.checkpoint.next_index(), next.next_index());
  require(next.next_index() <= configurations, task, "stay within the job's configurations");
  require(next.update() >= task.checkpoint.update(), task, "not go back in the chain");
  require(!next.blob().empty(), task, "have a checkpoint with a blob");
  task.checkpoint = next;
  if (request.finished()) task.state = next.next_index() == configurations ? TaskState::kDone : TaskState::kQueued;
  return task;
}

}  // namespace

void Coordinator::commit(const v1::CommitRequest& request) {
  const Lock lock(mutex_);
  const TaskRecord before = task_of(request.lease());
  const bool repeated = before.committed_sequence > 0 && request.sequence() == before.committed_sequence &&
                        request.lease().attempt() == before.committed_attempt;
  if (repeated) return;
  require_current(request.lease(), before);

  const TaskRecord task = advanced(before, request, store_.job_for_tasks(before.job));
  if (request.has_checkpoint()) require_blob(request.checkpoint().blob(), "the checkpoint");
  for (const auto& result : request.results()) {
    for (const auto& blob : blobs_of(result)) require_blob(blob, fmt::format("configuration {}", result.index()));
  }
  store_.transaction([&] {
    for (const auto& result : request.results()) store_.add_result(task.job, result);
    store_.add_updates(task.job, task.checkpoint.update() - before.checkpoint.update());
    store_.save(task);
  });

  if (task.state == TaskState::kLeased) {
    track(task).may_have_unknown_uploads = false;
  } else {
    leases_.erase(task.id);
  }
  if (task.state == TaskState::kQueued) work_queued_.notify_all();
  status_changed_.notify_all();
  settle_blobs(request, before.checkpoint.blob());
}

void Coordinator::require_blob(const std::string& blob, const std::string& purpose) const {
  if (!blobs_.has(blob)) {
    throw Refusal(Code::kFailedPrecondition, fmt::format("blob {} of {} is missing; send it first", blob, purpose));
  }
}

void Coordinator::settle_blobs(const v1::CommitRequest& request, const std::string& replaced) {
  for (const auto& result : request.results()) {
    for (const auto& blob : blobs_of(result)) blobs_.claim(blob);
  }
  if (!request.has_checkpoint() || request.checkpoint().blob() == replaced) return;
  blobs_.claim(request.checkpoint().blob());
  if (!replaced.empty()) replaced_blobs_.insert(replaced);
  delete_replaced_blobs();
}

void Coordinator::delete_replaced_blobs() {
  if (std::ranges::any_of(leases_, [](const auto& entry) { return entry.second.may_have_unknown_uploads; })) return;
  std::erase_if(replaced_blobs_, [&](const std::string& blob) { return store_.is_named(blob) || blobs_.remove(blob); });
}

}  // namespace quarry::server
