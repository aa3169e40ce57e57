#pragma once

#include <filesystem>
#include <optional>

#include "server/services/listener.h"
#include "server/web/http_server.h"

namespace quarry::server::web {

/// Serves counts for Prometheus at /metrics, to a token that may read jobs, for as long as it lives.
class Metrics {
 public:
  /// Throws BadInput if it cannot listen.
  Metrics(Gate& gate, Coordinator& coordinator, std::filesystem::path state, const Address& address,
          const std::optional<TlsIdentity>& tls);

 private:
  Reply answer(const Request& request);

  Gate& gate_;
  Coordinator& coordinator_;
  std::filesystem::path state_;
  HttpServer server_;
};

}  // namespace quarry::server::web
