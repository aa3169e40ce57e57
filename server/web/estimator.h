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
  /// The measurements that it rests on.
  std::size_t count = 0;
};

/// The Gamma method for a series that grows. Its time grows as N^2 if the chain drifts, so a long series is left to
/// another thread, of which the process has at most two, and the last estimate stands meanwhile.
class Estimator {
 public:
  /// Calls `replicas`, which hold `count` measurements, only if it begins a new estimate.
  CountedEstimate latest(std::size_t count, const std::function<std::vector<Replica>()>& replicas);

 private:
  struct Outcome {
    CountedEstimate counted;
    /// No other is begun before, so that a chain which grows all the time does not take a whole core.
    Time rest_until;
  };

  void begin(std::size_t count, std::vector<Replica> replicas);
  void collect(std::chrono::milliseconds patience);

  Outcome last_;
  std::future<Outcome> pending_;
};

}  // namespace quarry::server::web
