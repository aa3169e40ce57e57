#include "server/web/replies.h"

#include <spdlog/spdlog.h>

#include "server/refusal.h"

namespace quarry::server::web {
namespace {

unsigned http_status(Code code) {
  switch (code) {
    case Code::kInvalidArgument:
    case Code::kFailedPrecondition:
      return 400;
    case Code::kUnauthenticated:
      return 401;
    case Code::kPermissionDenied:
      return 403;
    case Code::kNotFound:
      return 404;
    case Code::kResourceExhausted:
      return 429;
    default:
      return 500;
  }
}

}  // namespace

Handler with_error_replies(Handler answer) {
  return [answer = std::move(answer)](const Request& request) -> Reply {
    try {
      return answer(request);
    } catch (const Refusal& refusal) {
      return {.status = http_status(refusal.code()), .body = refusal.what()};
    } catch (const std::exception& error) {
      spdlog::error("an HTTP request failed: {}", error.what());
      return {.status = 500, .body = error.what()};
    }
  };
}

}  // namespace quarry::server::web
