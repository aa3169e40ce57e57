#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <vector>

#include "common/statistics/gamma_method.h"
#include "server/clock.h"

namespace quarry::server::web {

struct CountedEstimate {
  Estimate estimate = kUndefined;
  /// The number of measurements in the estimate.
  std::size_t count = 0;
};

/// Applies the Gamma method to a series that grows. That takes O(N^2) time if the chain drifts, so a long series goes
/// to a background thread, of which the process has at most two. The previous estimate is returned meanwhile.
class Estimator {
 public:
  /// Calls `replicas`, which hold `count` measurements, only if it begins a new estimate.
  CountedEstimate latest(std::size_t count, const std::function<std::vector<Replica>()>& replicas);

 private:
  struct Outcome {
    CountedEstimate counted;
    /// No new estimate begins before this time, so that a chain which keeps growing does not take a whole core.
    Time rest_until;
  };

  void begin(std::size_t count, std::vector<Replica> replicas);
  void collect(std::chrono::milliseconds patience);

  Outcome last_;
  std::future<Outcome> pending_;
};

}  // namespace quarry::server::web
