#pragma once

#include <memory>
#include <vector>

#include "server/scheduler/coordinator.h"
#include "server/store/blob_store.h"
#include "server/store/token.h"

namespace grpc {
class Service;
}

namespace quarry::server {

struct Backend {
  const Token& token;
  Coordinator& coordinator;
  BlobStore& blobs;
};

/// Jobs, Tasks and Blobs. Each call checks the token, hands over to the backend, and turns a Refusal into its status.
std::vector<std::shared_ptr<grpc::Service>> make_services(const Backend& backend);

}  // namespace quarry::server
