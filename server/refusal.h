#pragma once

#include <stdexcept>
#include <string>

namespace quarry::server {

/// An error that the .proto files specify. The services return it to the caller as a gRPC status.
class Refusal : public std::runtime_error {
 public:
  /// The numbers are gRPC's.
  enum class Code {
    kInvalidArgument = 3,
    kNotFound = 5,
    kAlreadyExists = 6,
    kPermissionDenied = 7,
    kResourceExhausted = 8,
    kFailedPrecondition = 9,
    kAborted = 10,
    kOutOfRange = 11,
    kUnavailable = 14,
    kDataLoss = 15,
    kUnauthenticated = 16,
  };

  Refusal(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] Code code() const { return code_; }

 private:
  Code code_;
};

using Code = Refusal::Code;

class DiskFull : public Refusal {
 public:
  explicit DiskFull(const std::string& message = "the coordinator's disk is full")
      : Refusal(Code::kResourceExhausted, message) {}
};

}  // namespace quarry::server
