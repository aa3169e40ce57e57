#include "worker/tasks/serve.h"

#include <spdlog/spdlog.h>

#include "common/job/bad_input.h"
#include "common/job/defaults.h"
#include "common/job/facts.h"
#include "common/job/fit.h"
#include "worker/runtime/interruption.h"
#include "worker/runtime/task_run.h"

namespace quarry::worker {
namespace {

using Cause = Interruption::Cause;

/// Fails a job with keys or choices that this worker does not know, and would otherwise ignore.
void require_understood(v1::Job job) {
  if (job.has_input() && !job.input().has_ensemble()) {
    job.mutable_input()->clear_first();
    job.mutable_input()->clear_last();
    job.mutable_input()->add_files("file");
  }
  try {
    with_defaults(std::move(job));
  } catch (const BadInput& fault) {
    throw Interruption(Cause::failed,
                       fmt::format("this worker cannot run the job, and may need an upgrade: {}", fault.what()));
  }
}

class Worker {
 public:
  Worker(const Communicator& comm, Coordinator* coordinator, const v1::Pool& pool, double checkpoint_seconds)
      : comm_(comm), coordinator_(coordinator), pool_(pool), checkpoint_seconds_(checkpoint_seconds) {}

  void run_next_task() {
    const std::string text =
        comm_.ask_leader([&] { return coordinator_->acquire().value_or(v1::Task()).SerializeAsString(); });
    v1::Task task;
    if (text.empty() || !task.ParseFromString(text)) return forget_lattice();
    try {
      run(task);
    } catch (const Interruption& interruption) {
      if (interruption.cause() == Cause::not_permitted) throw;
      if (comm_.leads()) give_up(task, interruption);
      if (interruption.cause() == Cause::stopping) throw;
    }
  }

 private:
  void run(const v1::Task& task) {
    if (comm_.leads()) {
      spdlog::info("job {}: {}", task.job_id(),
                   task.has_chain() ? fmt::format("stream {} from update {}", task.chain().stream(),
                                                  task.chain().checkpoint().update())
                                    : fmt::format("file {}", task.file().index()));
    }
    require_understood(task.job());
    if (const auto reason = why_unfit(task.job(), pool_)) throw Interruption(Cause::failed, *reason);

    const Coordinate extents = extents_of(task.job());
    const Coordinate grid = grid_for(shape_of(task.job()), pool_);
    if (!lattice_ || lattice_->extents() != extents || lattice_->geometry().grid != grid) {
      forget_lattice();
      lattice_.emplace(comm_.ranks(), extents, grid);
    }
    TaskRun attempt{comm_, coordinator_, pool_, task, *lattice_};
    if (task.has_chain()) return run_chain_task(attempt, checkpoint_seconds_);
    if (task.has_file()) return run_file_task(attempt);
    throw Interruption(Cause::failed, "this worker does not know the kind of task, and needs an upgrade");
  }

  void give_up(const v1::Task& task, const Interruption& interruption) {
    if (interruption.cause() == Cause::stopping || interruption.cause() == Cause::yielding)
      return coordinator_->release(v1::ReleaseTaskRequest::REASON_STOPPING, {});
    spdlog::warn("job {}: {}", task.job_id(), interruption.what());
    if (interruption.cause() == Cause::lease_lost) return;
    v1::Failure failure;
    failure.set_message(interruption.what());
    failure.set_bad_input(interruption.cause() == Cause::bad_input);
    coordinator_->release(v1::ReleaseTaskRequest::REASON_FAILED, failure);
  }

  void forget_lattice() {
    lattice_.reset();
    release_cached_memory();
  }

  const Communicator& comm_;
  Coordinator* coordinator_;
  const v1::Pool& pool_;
  double checkpoint_seconds_;
  /// It is kept between tasks, so that its stencil tables are built once.
  std::optional<Lattice> lattice_;
};

}  // namespace

void serve(const Communicator& comm, Coordinator* coordinator, const v1::Pool& pool, double checkpoint_seconds) {
  Worker worker(comm, coordinator, pool, checkpoint_seconds);
  try {
    while (true) worker.run_next_task();
  } catch (const Interruption& interruption) {
    if (interruption.cause() != Cause::stopping) throw;
  }
}

}  // namespace quarry::worker
