#pragma once

#include <exception>
#include <functional>

#include "worker/runtime/communicator.h"
#include "worker/runtime/coordinator.h"

namespace quarry::worker {

/// What serve() needs of the process that it runs in.
struct RankProcess {
  /// Gives this rank a coordinator of its own, when it first leads a group. It returns null if that is out of reach.
  std::function<Coordinator*()> dial = [] { return nullptr; };
  /// Ends the pool for an error that only this rank has met. It is called before the lattice is destroyed, which is
  /// collective and would wait for ever.
  std::function<void(const std::exception&)> crash = [](const std::exception&) {};
};

/// Pulls tasks and runs them, on all ranks or on groups of them as the coordinator says, until the worker is told to
/// stop. Throws an Interruption if the coordinator refuses the pool. `coordinator` is null on every rank but the
/// leader, and `pool` is the same on all. Collective.
void serve(const Communicator& comm, Coordinator* coordinator, const v1::Pool& pool, double checkpoint_seconds,
           const RankProcess& process = {});

}  // namespace quarry::worker
