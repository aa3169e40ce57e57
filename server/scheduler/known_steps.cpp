// Steps that need not be done again.
#include <algorithm>

#include "common/job/facts.h"
#include "common/job/quarks.h"
#include "server/scheduler/coordinator.h"

namespace quarry::server {

const StepKeys& Coordinator::keys_of(JobNumber number) {
  LiveJob& job = live(number);
  if (job.keys) return *job.keys;
  Files files;
  for (const std::string& name : step_files(job.job)) files[name] = store_.blob_of_file(number, name);
  return job.keys.emplace(job.job, files);
}

void Coordinator::keep_steps(const TaskRecord& task, const v1::ConfigurationResult& result) {
  // After a restart, a pool is known from its next heartbeat on.
  const auto known = pools_.find(task.pool);
  if (known == pools_.end()) return;
  const v1::Job& job = live(task.job).job;
  std::string blob = task.work.blob();
  std::string identity = task.work.identity();
  if (blob.empty()) {
    blob = job.has_generate() ? result.blob() : store_.blob_of_file(task.job, task.file);
    if (blob.empty()) return;
    if (job.has_generate()) identity = identity_of(task.job, result);
  }
  v1::ConfigurationResult origin;
  origin.set_fingerprint(result.fingerprint());
  *origin.mutable_provenance() = result.provenance();
  for (const v1::StepResult& step : result.steps()) {
    if (const std::optional<int> place = find_step(job, step.name())) {
      store_.keep_step(keys_of(task.job).key(*place, blob, identity, known->second.pool), task.job,
                       {step, result.digest(), origin});
    }
  }
}

void Coordinator::add_known_steps(const TaskRecord& task, const v1::Pool& pool, v1::Task& described) {
  if (described.has_file()) {
    v1::FileTask& file = *described.mutable_file();
    *file.mutable_known() = known_steps(task, pool, file.blob(), file.identity());
    return;
  }
  const v1::Checkpoint& at = task.checkpoint;
  if (at.blob().empty() || at.update() != update_of(described.job().generate(), at.next_index())) return;
  *described.mutable_chain()->mutable_known() =
      known_steps(task, pool, at.blob(), chain_identity(at.key(), at.update()));
}

v1::ConfigurationResult Coordinator::known_steps(const TaskRecord& task, const v1::Pool& pool, const std::string& blob,
                                                 const std::string& identity) {
  const v1::Job& job = live(task.job).job;
  // The job's own results stand, whatever build has computed them.
  v1::ConfigurationResult own;
  if (task.source != 0 || !job.has_generate()) own = store_.result(task.job, task.stream, task.place).value_or(own);
  v1::ConfigurationResult known;
  known.set_digest(own.digest());
  known.set_fingerprint(own.fingerprint());
  *known.mutable_provenance() = own.provenance();
  for (int i = 0; i < job.step_size(); ++i) {
    if (const auto done = std::ranges::find(own.steps(), job.step(i).name(), &v1::StepResult::name);
        done != own.steps().end()) {
      *known.add_steps() = *done;
      continue;
    }
    const std::string key = keys_of(task.job).key(i, blob, identity, pool);
    std::optional<KnownStep> step = store_.find_step(key);
    if (!step ||
        !std::ranges::all_of(step->result.files(), [&](const auto& saved) { return blobs_.has(saved.blob()); }))
      continue;
    // Its files must outlast the job that made them.
    if (!step->result.files().empty()) store_.keep_step(key, task.job, *step);
    step->result.set_name(job.step(i).name());
    known.set_digest(step->digest);
    known.MergeFrom(step->origin);
    *known.add_steps() = std::move(step->result);
  }
  return known;
}

}  // namespace quarry::server
