// How clients and workers reach a coordinator.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace quarry {

struct Endpoint {
  /// HOST:PORT
  std::string server;
  std::filesystem::path token_file;
  /// The authority that signed the server's certificate. Anything but loopback uses TLS, by default with
  /// the system's authorities; loopback does if this is given.
  std::filesystem::path ca_file;
};

class RpcError : public std::runtime_error {
 public:
  RpcError(int code, const std::string& message) : std::runtime_error(message), code_(code) {}
  /// A grpc::StatusCode.
  [[nodiscard]] int code() const { return code_; }
  /// The coordinator is away or slow, and the same call may succeed later.
  [[nodiscard]] bool is_transient() const;

 private:
  int code_;
};

/// Throws RpcError unless the status is OK.
void check(const grpc::Status& status);

class Connection {
 public:
  /// Does not wait for the server. Throws BadInput if the address or a file cannot be used.
  /// `stop` cancels every call.
  explicit Connection(const Endpoint& endpoint, std::stop_token stop = {});

  [[nodiscard]] const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  /// The context of one call, with the token.
  [[nodiscard]] std::shared_ptr<grpc::ClientContext> context(
      std::optional<std::chrono::milliseconds> timeout = {}) const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::string token_;
  std::stop_token stop_;
};

}  // namespace quarry
