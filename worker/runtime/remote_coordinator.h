#pragma once

#include <memory>

#include "common/rpc/connection.h"
#include "worker/runtime/coordinator.h"
#include "worker/runtime/stopwatch.h"

namespace quarry::worker {

struct Lifetime {
  /// In seconds from `age`'s start.
  std::optional<double> time_limit;
  Stopwatch age;
  /// It stops after so many seconds without a task, or of waiting for the coordinator.
  std::optional<double> idle_seconds;
};

/// Over gRPC, with a thread for heartbeats. Throws BadInput if the endpoint cannot be used.
std::unique_ptr<Coordinator> dial(const Endpoint& endpoint, const v1::Pool& pool, const Lifetime& lifetime);

}  // namespace quarry::worker
