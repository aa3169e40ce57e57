#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/rpc/address.h"
#include "server/services/services.h"

namespace grpc {
class Server;
}

namespace quarry::server {

/// A certificate chain and its private key, both in PEM form.
struct TlsIdentity {
  std::string certificates;
  std::string key;
};

/// Serves calls on its own threads for as long as it lives.
class Listener {
 public:
  /// Throws BadInput if it cannot listen.
  Listener(const Backend& backend, const Address& address, const std::optional<TlsIdentity>& tls, bool has_local_pool);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  /// The address, with the port that the system picked if 0 was asked for.
  [[nodiscard]] const Address& address() const { return address_; }
  /// A loopback address without TLS, since the certificate need not be valid for the name by which a local pool calls.
  [[nodiscard]] const Address& address_for_local_pool() const { return local_address_; }

 private:
  Coordinator& coordinator_;
  Address address_;
  Address local_address_{"127.0.0.1", 0};
  std::vector<std::shared_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace quarry::server
