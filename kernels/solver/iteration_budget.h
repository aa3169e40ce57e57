// What all the solvers that work on one linear system share.
#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "kernels/field/errors.h"
#include "kernels/field/per_rhs.h"

namespace quarry {

struct IterationBudget {
  IterationBudget(
      int rhs_count, int max_iterations, Progress callback = [] {})
      : iterations(rhs_count), limit(max_iterations), progress(std::move(callback)) {}

  [[nodiscard]] int rhs_count() const { return static_cast<int>(iterations.size()); }
  /// The right-hand sides that have reached the limit.
  [[nodiscard]] RhsMask spent() const {
    return rhs_where(rhs_count(), [&](int rhs) { return iterations[rhs] >= limit; });
  }
  /// The right-hand sides that have iterations left and whose squared residuals are above their goals.
  [[nodiscard]] RhsMask unfinished(const Scalars& rr, const Scalars& goals) const {
    return rhs_where(rhs_count(), [&](int rhs) { return rr[rhs] > goals[rhs] && iterations[rhs] < limit; });
  }

  [[nodiscard]] RhsMask failed() const { return diverged | stagnated; }
  /// To be called before another solver takes over.
  void clear_failures() { diverged = stagnated = {}; }

  /// The count so far for each right-hand side, and the most that it may reach.
  std::vector<int> iterations;
  int limit;
  /// It is called after every iteration.
  Progress progress;
  /// The right-hand sides on which the last solver has found the operator singular, or has stopped gaining.
  RhsMask diverged, stagnated;
  /// How many stages of a mixed-precision solver have stalled on each right-hand side. Later solves skip them.
  std::array<int, kMaxRhs> stalled_stages{};
};

}  // namespace quarry
