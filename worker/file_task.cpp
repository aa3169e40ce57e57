
#include "worker/interruption.h"
#include "worker/links_transfer.h"
#include "worker/steps/run_steps.h"

namespace quarry::worker {

void run_file_task(TaskRun& run) {
  const v1::FileTask& file = run.task.file();
  v1::CommitRequest request;
  request.set_finished(true);
  v1::ConfigurationResult& result = *request.add_results() = run.new_result();
  result.set_index(file.index());
  result.set_update(file.index());

  try {
    GaugeField u(run.lattice, run.group());
    run.activity = "reading";
    result.set_digest(load_links(run, file.blob(), file.name(), u));
    Configuration configuration(std::move(u), result.digest());
    run_steps(run, configuration, result);
  } catch (const Interruption& interruption) {
    if (interruption.cause() != Interruption::Cause::bad_input) throw;
    result.mutable_failure()->set_message(interruption.what());
    result.mutable_failure()->set_bad_input(true);
  }
  run.commit(request);
}

}  // namespace quarry::worker
