#include "client/commands/faults.h"

#include <fmt/format.h>
#include <grpcpp/support/status_code_enum.h>

#include "client/service/local_service.h"
#include "client/system/interrupt.h"
#include "common/job/bad_input.h"
#include "kernels/formats/byte_source.h"

namespace quarry::client {
namespace {

Fault explain_rpc_error(const RpcError& error, const Endpoint& endpoint) {
  if (error.code() == grpc::StatusCode::CANCELLED && Interrupt::has_come()) return {kRunAgain, kInterrupted};
  const std::string where = endpoint.server.empty() ? "this run's own address" : endpoint.server;
  if (error.is_transient() || error.code() == grpc::StatusCode::UNIMPLEMENTED) {
    return {kNoServer, fmt::format("no coordinator answers at {}: {}", where, error.what())};
  }
  switch (error.code()) {
    case grpc::StatusCode::UNAUTHENTICATED:
    case grpc::StatusCode::PERMISSION_DENIED:
      return {kNoServer, fmt::format("no permission at {} with the token in {}: {}", where,
                                     endpoint.token_file.string(), error.what())};
    case grpc::StatusCode::INVALID_ARGUMENT:
    case grpc::StatusCode::NOT_FOUND:
    case grpc::StatusCode::ALREADY_EXISTS:
    case grpc::StatusCode::FAILED_PRECONDITION:
    case grpc::StatusCode::OUT_OF_RANGE:
      return {kBadInput, error.what()};
    default:
      return {kFailed, error.what()};
  }
}

}  // namespace

Fault explain(const std::exception_ptr& fault, const Endpoint& endpoint) {
  try {
    std::rethrow_exception(fault);
  } catch (const BadInput& error) {
    return {kBadInput, error.what()};
  } catch (const formats::BadFile& error) {
    return {kBadInput, error.what()};
  } catch (const NoServer& error) {
    return {kNoServer, error.what()};
  } catch (const Interrupted& error) {
    return {kRunAgain, error.what()};
  } catch (const RpcError& error) {
    return explain_rpc_error(error, endpoint);
  } catch (const std::exception& error) {
    return {kFailed, error.what()};
  }
}

}  // namespace quarry::client
