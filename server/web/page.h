#pragma once

#include <memory>
#include <optional>
#include <string>

#include "server/services/listener.h"
#include "server/web/http_server.h"

namespace quarry::server::web {

class Api;

/// Serves the live page for as long as it lives: its files to anyone, and /api/ to a token that may read jobs.
class Page {
 public:
  /// Throws BadInput if it cannot listen.
  Page(Gate& gate, Coordinator& coordinator, const Address& address, const std::optional<TlsIdentity>& tls);
  ~Page();
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;

  /// The URL, with the port that the system picked if 0 was asked for.
  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  Reply answer(const Request& request);

  Gate& gate_;
  Coordinator& coordinator_;
  std::unique_ptr<Api> api_;
  HttpServer server_;
  std::string url_;
};

}  // namespace quarry::server::web
