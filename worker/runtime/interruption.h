// The exception that ends a task early but cleanly. Communicator::agree and TaskRun make every rank throw the same one.
#pragma once

#include <stdexcept>
#include <string>

namespace quarry::worker {

class Interruption : public std::runtime_error {
 public:
  enum class Cause : char {
    /// The coordinator is unreachable or its disk is full, so a retry may succeed.
    coordinator_away = 1,
    /// The task was cancelled, or given to another pool.
    lease_lost,
    /// The worker was told to stop.
    stopping,
    /// Another attempt would end the same way.
    failed,
    bad_input,
    /// The coordinator refuses the token.
    not_permitted,
    /// The worker gives the task back, and goes on with another.
    yielding,
  };

  explicit Interruption(Cause cause, const std::string& message = {}) : std::runtime_error(message), cause_(cause) {}

  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

}  // namespace quarry::worker
