// How a generated configuration reaches the tasks that wait for it.
#include <fmt/format.h>

#include "common/job/facts.h"
#include "server/refusal.h"
#include "server/scheduler/coordinator.h"

namespace quarry::server {
namespace {

/// What tells the configuration, without what its own job measured.
v1::ConfigurationResult place_of(const v1::ConfigurationResult& result) {
  v1::ConfigurationResult place;
  place.set_stream(result.stream());
  place.set_index(result.index());
  place.set_update(result.update());
  place.set_digest(result.digest());
  place.set_fingerprint(result.fingerprint());
  *place.mutable_provenance() = result.provenance();
  return place;
}

}  // namespace

JobNumber Coordinator::ensemble_named(const std::string& id_or_name, const Caller& caller) {
  std::vector<JobNumber> numbers = jobs_called(id_or_name, caller);
  std::erase_if(numbers, [&](JobNumber number) { return !live(number).job.has_generate(); });
  if (!numbers.empty()) return only_job(numbers, id_or_name);
  throw Refusal(Code::kInvalidArgument,
                fmt::format("no job that generates has the id or name {:?}; another user's is USER/NAME", id_or_name));
}

v1::ListEnsemblesResponse Coordinator::list_ensembles(const v1::ListEnsemblesRequest& request, const Caller& caller) {
  const Lock lock(mutex_);
  v1::ListEnsemblesResponse page;
  const auto add = [&](JobNumber number) {
    const v1::Job job = store_.job_for_tasks(number);
    if (request.only().empty() && !(job.has_generate() && job.generate().keep())) return;
    v1::Ensemble& ensemble = *page.add_ensembles();
    *ensemble.mutable_status() = status_of(number);
    *ensemble.mutable_generate() = job.generate();
    ensemble.set_stored(store_.stored_configurations(number));
  };
  if (request.only().empty()) {
    page.set_next_page_token(for_page_of_jobs(request.page_token(), add));
  } else {
    add(ensemble_named(request.only(), caller));
  }
  return page;
}

std::string Coordinator::identity_of(JobNumber source, const v1::ConfigurationResult& result) {
  return chain_identity(store_.chain_task(source, result.stream()).value().checkpoint.key(), result.update());
}

void Coordinator::feed_task(TaskRecord task, const std::string& blob, const v1::ConfigurationResult& base) {
  task.state = TaskState::kQueued;
  task.work.set_index(task.place);
  task.work.set_blob(blob);
  task.work.set_name(fmt::format("stream {}, configuration {}", task.stream, task.place));
  task.work.set_identity(identity_of(task.source, base));
  *task.work.mutable_base() = base;
  store_.save(task);
  enqueue(task.job);
}

void Coordinator::feed(JobNumber number) {
  for (const TaskId id : store_.tasks_in(number, TaskState::kWaiting)) {
    const TaskRecord task = store_.task(id).value();
    if (const auto result = store_.result(task.source, task.stream, task.place))
      feed_task(task, result->blob(), place_of(*result));
  }
}

void Coordinator::feed_dependents(JobNumber source, const v1::ConfigurationResult& result) {
  for (const TaskId id : store_.tasks_waiting_for(source, result.stream(), result.index())) {
    feed_task(store_.task(id).value(), result.blob(), place_of(result));
  }
}

}  // namespace quarry::server
