#pragma once

#include <atomic>
#include <chrono>
#include <cmath>
#include <optional>

#include "client/system/interrupt.h"
#include "common/job/duration.h"

namespace quarry::client {

/// Triggers the Interrupt early enough for a last checkpoint. It is thread-safe.
class TimeLimit {
 public:
  explicit TimeLimit(std::optional<double> seconds) : limit_(seconds) { expect_checkpoint(0); }

  void expect_checkpoint(double seconds) {
    if (!limit_) return;
    const double end = seconds_until_checkpoint(*limit_, seconds);
    if (is_reached() || end_.exchange(end) == end) return;
    Interrupt::come_after(end - age());
  }

  /// The alarm counts whole seconds.
  [[nodiscard]] bool is_reached() const { return age() > end_ - 1 && Interrupt::has_come(); }

 private:
  [[nodiscard]] double age() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  std::optional<double> limit_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<double> end_ = HUGE_VAL;
};

}  // namespace quarry::client
