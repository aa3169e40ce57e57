#include "server/services/listener.h"

#include <fmt/format.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "common/job/bad_input.h"
#include "common/rpc/transport.h"

namespace quarry::server {
namespace {

std::shared_ptr<grpc::ServerCredentials> credentials_for(const std::optional<TlsIdentity>& tls) {
  if (!tls) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({tls->key, tls->certificates});
  return grpc::SslServerCredentials(options);
}

}  // namespace

Listener::Listener(const Backend& backend, const Address& address, const std::optional<TlsIdentity>& tls,
                   bool has_local_pool)
    : coordinator_(backend.coordinator), address_(address), services_(make_services(backend)) {
  // These two need no token. They tell only that the server runs, and its public schema.
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  // By default, a thread is started and ended for nearly every call of a busy server.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 256);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.SetMaxSendMessageSize(kMaxMessageBytes);
  // Otherwise two coordinators share a port, and each gets some of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveTimeoutMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, kKeepaliveMilliseconds / 2);
  builder.AddListeningPort(address.pinned().text(), credentials_for(tls), &address_.port);
  if (tls && has_local_pool) {
    builder.AddListeningPort(local_address_.text(), grpc::InsecureServerCredentials(), &local_address_.port);
  }
  for (const auto& service : services_) builder.RegisterService(service.get());

  server_ = builder.BuildAndStart();
  if (!server_) {
    throw BadInput(fmt::format("cannot listen on {}: is the port free, and the host this machine{}?", address.text(),
                               tls ? ", and does the key belong to the certificate" : ""));
  }
  if (!tls) local_address_ = address_;
}

Listener::~Listener() {
  coordinator_.close();
  // Every call is safe to repeat, so none is waited for.
  server_->Shutdown(std::chrono::system_clock::now());
}

}  // namespace quarry::server
