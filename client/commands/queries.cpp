// The commands that answer at once, and write no file.
#include <iostream>
#include <map>

#include "client/commands/outcome.h"
#include "client/commands/subject.h"
#include "client/output/json.h"
#include "client/output/table.h"
#include "client/output/text.h"

namespace quarry::client {

ExitStatus show_results(const Options& options) { return present(study_as_asked(options), nullptr, options); }

ExitStatus change_job(const Options& options) {
  const Coordinator coordinator = coordinator_of(options);
  const v1::JobStatus before = coordinator.job(options.subject).status();
  const std::map<std::string, v1::JobStatus (Coordinator::*)(const std::string&) const> calls{
      {"cancel", &Coordinator::cancel},
      {"pause", &Coordinator::pause},
      {"resume", &Coordinator::resume},
      {"retry", &Coordinator::retry},
      {"delete", &Coordinator::remove}};
  const std::string& command = options.command;
  const v1::JobStatus status = (coordinator.*calls.at(command))(before.id());
  if (command == "delete") {
    tell("the job is deleted; quarry gc frees its space");
  } else if (command == "pause" && status.state() == v1::JobStatus::STATE_RUNNING) {
    tell("it pauses once its pools have written their checkpoints");
  } else if (command == "retry" && has_ended(status)) {
    tell("no task is left to try again");
  } else if (has_ended(before) && has_ended(status)) {
    tell("the job had already ended");
  }
  std::cout << (options.json ? status_json(status) : status_table(status));
  return kExitDone;
}

ExitStatus show_ensembles(const Options& options) {
  const std::vector<v1::Ensemble> ensembles = coordinator_of(options).ensembles();
  std::cout << (options.json ? ensembles_json(ensembles) : ensembles_table(ensembles));
  return kExitDone;
}

ExitStatus show_status(const Options& options) {
  const Coordinator coordinator = coordinator_of(options);
  if (options.subject.empty()) {
    const std::vector<v1::JobStatus> jobs = coordinator.jobs();
    std::cout << (options.json ? jobs_json(jobs) : jobs_table(jobs));
  } else {
    const v1::GetJobResponse job = coordinator.job(options.subject);
    std::cout << (options.json ? status_json(job) : status_table(job.status()));
    if (!options.json && !job.scan().empty()) std::cout << '\n' << rows_table(job);
  }
  if (const std::string failure = coordinator.pools().disk_failure(); !failure.empty())
    tell("quarry: warning: " + failure);
  return kExitDone;
}

ExitStatus show_pools(const Options& options) {
  const v1::ListPoolsResponse pools = coordinator_of(options).pools();
  std::cout << (options.json ? pools_json(pools) : pools_table(pools));
  if (!pools.local_pool_failure().empty())
    tell("the coordinator's own pool cannot start: " + pools.local_pool_failure());
  if (!pools.held_back().empty()) tell(pools.held_back());
  return kExitDone;
}

}  // namespace quarry::client
