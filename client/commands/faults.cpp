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
  if (error.code() == grpc::StatusCode::CANCELLED && Interrupt::has_come()) return {kExitRunAgain, kInterrupted};
  const std::string where = endpoint.server.empty() ? "this run's own address" : endpoint.server;
  if (error.is_transient() || error.code() == grpc::StatusCode::UNIMPLEMENTED) {
    return {kExitNoServer, fmt::format("no coordinator answers at {}: {}", where, error.what())};
  }
  switch (error.code()) {
    case grpc::StatusCode::UNAUTHENTICATED:
    case grpc::StatusCode::PERMISSION_DENIED:
      return {kExitNoServer, fmt::format("no permission at {} with the token in {}: {}", where,
                                         endpoint.token_file.string(), error.what())};
    case grpc::StatusCode::INVALID_ARGUMENT:
    case grpc::StatusCode::NOT_FOUND:
    case grpc::StatusCode::ALREADY_EXISTS:
    case grpc::StatusCode::FAILED_PRECONDITION:
    case grpc::StatusCode::OUT_OF_RANGE:
      return {kExitBadInput, error.what()};
    default:
      return {kExitFailed, error.what()};
  }
}

}  // namespace

Fault explain(const std::exception_ptr& fault, const Endpoint& endpoint) {
  try {
    std::rethrow_exception(fault);
  } catch (const BadInput& error) {
    return {kExitBadInput, error.what()};
  } catch (const formats::BadFile& error) {
    return {kExitBadInput, error.what()};
  } catch (const NoServer& error) {
    return {kExitNoServer, error.what()};
  } catch (const Interrupted& error) {
    return {kExitRunAgain, error.what()};
  } catch (const RpcError& error) {
    return explain_rpc_error(error, endpoint);
  } catch (const std::exception& error) {
    return {kExitFailed, error.what()};
  }
}

}  // namespace quarry::client
