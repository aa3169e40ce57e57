#pragma once

#include <memory>

#include "common/rpc/connection.h"
#include "worker/runtime/coordinator.h"
#include "worker/runtime/stopwatch.h"

namespace quarry::worker {

struct Lifetime {
  /// The worker's time limit, in seconds since `age` was started.
  std::optional<double> time_limit;
  Stopwatch age;
  /// The worker stops after so many seconds without a task, or of waiting for the coordinator.
  std::optional<double> idle_seconds;
};

/// Connects over gRPC, and sends heartbeats from a thread. Throws BadInput if the endpoint cannot be used.
std::unique_ptr<Coordinator> dial(const Endpoint& endpoint, const v1::Pool& pool, const Lifetime& lifetime);

}  // namespace quarry::worker
