#include "server/services/gate.h"

#include <fmt/format.h>

#include "common/job/spelling.h"
#include "server/refusal.h"

namespace quarry::server {
namespace {

bool has_right(v1::Token::Role role, Right right) {
  switch (role) {
    case v1::Token::ROLE_READER:
      return right == Right::kReadJobs || right == Right::kReadBlobs;
    case v1::Token::ROLE_USER:
      return right != Right::kWork && right != Right::kAdminister;
    case v1::Token::ROLE_WORKER:
      return right == Right::kWork || right == Right::kReadBlobs || right == Right::kWriteBlobs;
    default:
      return role == v1::Token::ROLE_ADMIN;
  }
}

}  // namespace

Caller Gate::authenticate(std::string_view authorization) {
  constexpr std::string_view kScheme = "Bearer ";
  if (token_.admits(authorization)) return {};
  if (authorization.starts_with(kScheme)) {
    if (const auto caller = coordinator_.holder_of(authorization.substr(kScheme.size()))) return *caller;
  }
  throw Refusal(Code::kUnauthenticated, "the coordinator does not accept this token");
}

Caller Gate::authorize(std::string_view authorization, Right right) {
  Caller caller = authenticate(authorization);
  if (!has_right(caller.role, right)) {
    throw Refusal(Code::kPermissionDenied, fmt::format("the token {} has the role {}, which may not do this",
                                                       caller.name, choice_of(caller.role)));
  }
  if (caller.role != v1::Token::ROLE_ADMIN && (right == Right::kReadJobs || right == Right::kChangeJobs))
    count_call(caller.name);
  return caller;
}

void Gate::count_call(const std::string& name) {
  constexpr std::chrono::seconds kBurst{20};
  const std::lock_guard lock(mutex_);
  const Time now = clock_();
  Time& paid = paid_until_[name];
  if (paid >= now + kBurst) {
    throw Refusal(Code::kResourceExhausted,
                  fmt::format("the token {} makes more than {} calls a second", name, limits_.calls_per_second));
  }
  paid = std::max(paid, now) + Time::duration(std::chrono::seconds(1)) / limits_.calls_per_second;
}

}  // namespace quarry::server
