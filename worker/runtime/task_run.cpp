#include "worker/runtime/task_run.h"

#include "common/job/facts.h"
#include "worker/runtime/interruption.h"

namespace quarry::worker {

void TaskRun::check_in() {
  using Cause = Interruption::Cause;
  int verdict = 0;
  if (comm.leads()) {
    const Coordinator::LeaseStatus lease_status = coordinator->report(update, activity, warning);
    coordinator_reachable = lease_status.reachable;
    idle_pools = lease_status.idle_pools;
    if (lease_status.yields) verdict = static_cast<int>(Cause::yielding);
    if (lease_status.stop_requested) verdict = static_cast<int>(Cause::stopping);
    if (lease_status.lease_lost) verdict = static_cast<int>(Cause::lease_lost);
  }
  verdict = comm.maximum(verdict);
  if (verdict != 0) throw Interruption(static_cast<Cause>(verdict), "the job was cancelled, or the lease ran out");
}

Progress TaskRun::iteration_progress() {
  // A check-in is a collective call, which costs a solver on many ranks as much as a sum.
  constexpr int kIterationsPerCheckIn = 8;
  return [this, iterations = 0]() mutable {
    iterations = (iterations + 1) % kIterationsPerCheckIn;
    if (iterations == 0) check_in();
  };
}

void TaskRun::commit(const v1::CommitRequest& request) const {
  comm.agree([&] {
    if (comm.leads()) coordinator->commit(request);
  });
}

Group TaskRun::group() const { return {colours_of(task.job()), is_special(task.job())}; }

v1::ConfigurationResult TaskRun::new_result() const {
  v1::ConfigurationResult result;
  *result.mutable_platform() = pool.platform();
  return result;
}

}  // namespace quarry::worker
