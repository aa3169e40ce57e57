// Estimates the time that a job has left. All times are in seconds, from any origin.
#pragma once

#include <cstdint>
#include <optional>

#include "quarry/v1/jobs.pb.h"

namespace quarry {

/// Measures the rate of a counter. It starts at the first change, so that start-up and earlier runs do not count.
class Pace {
 public:
  void record(std::uint64_t done, double now);
  [[nodiscard]] std::optional<double> seconds_to(std::uint64_t total, double now) const;

 private:
  struct Mark {
    std::uint64_t done;
    double time;
  };
  std::optional<Mark> first_;
  std::optional<Mark> last_;
};

class JobPace {
 public:
  void record(const v1::JobStatus& status, double now);
  /// There is no estimate until the job is running and has advanced twice.
  [[nodiscard]] std::optional<double> seconds_left(const v1::JobStatus& status, double now) const;

 private:
  Pace updates_;
  Pace configurations_;
};

}  // namespace quarry
