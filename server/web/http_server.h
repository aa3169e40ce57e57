// HTTP/1.1 for GET alone. It cuts off requests that are slow or large, and logs nothing of them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/rpc/address.h"

namespace quarry::server::web {

struct Request {
  /// The path and the query.
  std::string target;
  std::string authorization;
};

struct Reply {
  unsigned status = 200;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::string body;
};

/// A handler is called on several threads at once, may block, and must not throw.
using Handler = std::function<Reply(const Request&)>;

/// Serves on its own threads for as long as it lives.
class HttpServer {
 public:
  /// Uses TLS unless the certificates and the key, in PEM form, are empty. Throws BadInput if it cannot listen.
  HttpServer(const Address& address, std::string_view certificates, std::string_view key, Handler handler);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  [[nodiscard]] int port() const;

 private:
  class Acceptor;
  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace quarry::server::web
