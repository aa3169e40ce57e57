// Calls to a real quarry-server.
#pragma once

#include <grpcpp/channel.h>

#include "common/rpc/blob_transfer.h"
#include "quarry/v1/admin.grpc.pb.h"
#include "quarry/v1/blobs.grpc.pb.h"
#include "quarry/v1/jobs.grpc.pb.h"
#include "quarry/v1/tasks.grpc.pb.h"
#include "tests/support/process.h"

namespace quarry::test {

inline Connection connect(const Server& server) { return Connection({server.address(), server.token_file(), {}}); }

template <class Service, class Request, class Reply>
Reply call(const Connection& connection, grpc::Status (Service::*method)(grpc::ClientContext*, const Request&, Reply*),
           const Request& request = {}) {
  Service stub(connection.channel());
  Reply reply;
  check((stub.*method)(connection.context().get(), request, &reply));
  return reply;
}

inline int code_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const RpcError& error) {
    return error.code();
  }
  return grpc::OK;
}

inline std::string upload(const Connection& connection, std::string_view bytes, std::size_t piece = 700'001) {
  BlobUpload upload(connection);
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    upload.write(std::as_bytes(std::span(bytes.substr(at, piece))));
  }
  return upload.finish();
}

inline std::string download(const Connection& connection, const std::string& name, std::size_t offset,
                            std::size_t size) {
  std::string bytes;
  read_blob(connection, name, offset, size, [&](std::span<const std::byte> chunk) {
    bytes.append(reinterpret_cast<const char*>(chunk.data()), chunk.size());
  });
  return bytes;
}

}  // namespace quarry::test
