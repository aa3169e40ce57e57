// One attempt at a task, as every rank sees it. Every call is collective, and may throw an Interruption.
#pragma once

#include <string>

#include "kernels/field/errors.h"
#include "kernels/gauge/gauge_field.h"
#include "worker/runtime/communicator.h"
#include "worker/runtime/coordinator.h"

namespace quarry::worker {

struct TaskRun {
  /// Tells the coordinator that the task moves, and throws if the lease is lost or the worker is to stop.
  void check_in();
  /// For algorithms, which call it too often for a check-in each time.
  [[nodiscard]] Progress iteration_progress();
  /// For the leader alone, and not collective: tells the coordinator that the task moves.
  void note_progress() const { coordinator->report(update, activity, warning); }
  void commit(const v1::CommitRequest& request) const;
  [[nodiscard]] Group group() const;
  /// A result with its platform filled in.
  [[nodiscard]] v1::ConfigurationResult new_result() const;

  const Communicator& comm;
  /// Null but on the leader.
  Coordinator* coordinator;
  const v1::Pool& pool;
  const v1::Task& task;
  const Lattice& lattice;

  std::uint64_t update = 0;
  std::string activity{};
  std::string warning{};
  /// On the leader, as of the last check-in.
  bool coordinator_reachable = true;
  std::uint32_t idle_pools = 0;
};

/// The steps on one configuration that the coordinator holds.
void run_file_task(TaskRun& run);

/// A stream, from its checkpoint to the job's last configuration. Commits at least every `checkpoint_seconds`,
/// and otherwise as often as costs about 1% of the time.
void run_chain_task(TaskRun& run, double checkpoint_seconds);

}  // namespace quarry::worker
