#pragma once

#include "worker/runtime/communicator.h"
#include "worker/runtime/coordinator.h"

namespace quarry::worker {

/// Pulls tasks and runs them, until the worker is told to stop. Throws an Interruption if the coordinator refuses
/// the pool. Any other exception is thrown on one rank alone, and must end the worker. `coordinator` is null on every
/// rank but the leader. Collective.
void serve(const Communicator& comm, Coordinator* coordinator, const v1::Pool& pool, double checkpoint_seconds);

}  // namespace quarry::worker
