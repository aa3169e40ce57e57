#include "common/rpc/connection.h"

#include <fmt/format.h>
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <cstdlib>
#include <functional>

#include "common/job/bad_input.h"
#include "common/rpc/address.h"
#include "common/rpc/credentials.h"
#include "common/rpc/transport.h"

namespace quarry {
namespace {

std::shared_ptr<grpc::ChannelCredentials> credentials_for(const Address& address,
                                                          const std::filesystem::path& ca_file) {
  if (address.is_loopback() && ca_file.empty()) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions options;
  if (!ca_file.empty()) options.pem_root_certs = read_pem(ca_file, "CERTIFICATE");
  return grpc::SslCredentials(options);
}

grpc::ChannelArguments arguments_for(const Address& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetMaxSendMessageSize(kMaxMessageBytes);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveTimeoutMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  // A certificate is checked against the name that the user gave.
  arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, address.text());

  // Clusters set http_proxy for downloads, and such a proxy seldom reaches a coordinator.
  const char* proxy = std::getenv("QUARRY_PROXY");
  if (proxy != nullptr && *proxy != '\0' && !address.is_loopback()) {
    arguments.SetString(GRPC_ARG_HTTP_PROXY, proxy);
  } else {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  return arguments;
}

struct StoppableCall {
  explicit StoppableCall(const std::stop_token& stop) : cancel(stop, [this] { context.TryCancel(); }) {}

  grpc::ClientContext context;
  std::stop_callback<std::function<void()>> cancel;
};

}  // namespace

bool RpcError::is_transient() const {
  // A coordinator that stops cancels the calls in flight.
  return code_ == grpc::UNAVAILABLE || code_ == grpc::DEADLINE_EXCEEDED || code_ == grpc::CANCELLED;
}

void check(const grpc::Status& status) {
  if (!status.ok()) throw RpcError(status.error_code(), status.error_message());
}

Connection::Connection(const Endpoint& endpoint, std::stop_token stop) : stop_(std::move(stop)) {
  const Address address = Address::parse(endpoint.server);
  if (address.port == 0) {
    throw BadInput(fmt::format("{}: no coordinator has port 0; give the one that it printed", endpoint.server));
  }
  token_ = read_token(endpoint.token_file);
  channel_ = grpc::CreateCustomChannel("dns:///" + address.pinned().text(), credentials_for(address, endpoint.ca_file),
                                       arguments_for(address));
}

std::shared_ptr<grpc::ClientContext> Connection::context(std::optional<std::chrono::milliseconds> timeout) const {
  const auto call = std::make_shared<StoppableCall>(stop_);
  std::shared_ptr<grpc::ClientContext> context(call, &call->context);
  context->AddMetadata("authorization", "Bearer " + token_);
  if (timeout) context->set_deadline(std::chrono::system_clock::now() + *timeout);
  return context;
}

}  // namespace quarry
