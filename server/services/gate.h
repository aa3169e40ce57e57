#pragma once

#include <map>
#include <mutex>
#include <string_view>

#include "server/scheduler/coordinator.h"
#include "server/store/token.h"

namespace quarry::server {

enum class Right { kReadJobs, kChangeJobs, kWork, kReadBlobs, kWriteBlobs, kAdminister };

/// Authenticates calls, checks their roles, and limits their rate. Thread-safe.
class Gate {
 public:
  Gate(const Token& token, Coordinator& coordinator, const Limits& limits, Clock clock)
      : token_(token), coordinator_(coordinator), limits_(limits), clock_(std::move(clock)) {}

  /// Returns the caller if their token is valid, has the right, and is within its rate. Otherwise it throws Refusal.
  Caller authorize(std::string_view authorization, Right right);
  /// Checks only that the token is valid. A long call repeats this, since its token may be revoked meanwhile.
  Caller authenticate(std::string_view authorization);

  [[nodiscard]] const Limits& limits() const { return limits_; }

 private:
  void count_call(const std::string& name);

  const Token& token_;
  Coordinator& coordinator_;
  Limits limits_;
  Clock clock_;
  std::mutex mutex_;
  /// A leaky bucket for each token: the time at which its calls so far would end if they came at the allowed rate.
  std::map<std::string, Time> paid_until_;
};

}  // namespace quarry::server
