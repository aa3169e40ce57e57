#pragma once

#include <memory>

#include "proto/rpc/connection.h"
#include "worker/coordinator.h"

namespace quarry::worker {

/// Over gRPC, with a thread for heartbeats. Throws BadInput if the endpoint cannot be used.
std::unique_ptr<Coordinator> dial(const Endpoint& endpoint, const v1::Pool& pool);

}  // namespace quarry::worker
