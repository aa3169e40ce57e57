#include "server/scheduler/tasks/ensemble_feeder.h"

#include <fmt/format.h>

namespace quarry::server {
namespace {

/// The fields that identify a configuration, without what the job that generated it has measured.
v1::ConfigurationResult without_measurements(const v1::ConfigurationResult& result) {
  v1::ConfigurationResult bare;
  bare.set_stream(result.stream());
  bare.set_index(result.index());
  bare.set_update(result.update());
  bare.set_digest(result.digest());
  bare.set_fingerprint(result.fingerprint());
  *bare.mutable_provenance() = result.provenance();
  return bare;
}

}  // namespace

void EnsembleFeeder::feed_job(JobNumber number) {
  for (const TaskId id : store_.tasks_in(number, TaskState::kWaiting)) {
    const TaskRecord task = store_.task(id).value();
    if (const auto result = store_.result(task.source, task.stream, task.place))
      feed_task(task, result->blob(), without_measurements(*result));
  }
}

void EnsembleFeeder::feed_dependents(JobNumber source, const v1::ConfigurationResult& result) {
  for (const TaskId id : store_.tasks_waiting_for(source, result.stream(), result.index())) {
    feed_task(store_.task(id).value(), result.blob(), without_measurements(result));
  }
}

void EnsembleFeeder::feed_task(TaskRecord task, const std::string& blob, const v1::ConfigurationResult& base) {
  task.state = TaskState::kQueued;
  task.work.set_index(task.place);
  task.work.set_blob(blob);
  task.work.set_name(fmt::format("stream {}, configuration {}", task.stream, task.place));
  task.work.set_identity(store_.identity_of(task.source, base));
  *task.work.mutable_base() = base;
  store_.save(task);
  queue_.add(task.job);
}

}  // namespace quarry::server
