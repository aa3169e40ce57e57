// Tells a solver that is slow from one that will never get there.
#pragma once

#include <algorithm>
#include <cmath>

namespace quarry {

/// Watches one source of CG. Its residual may stay level for as many iterations as the root of the condition number, or
/// rise, so the residual alone cannot tell.
class CgProgress {
 public:
  /// `quotient` is p† A p / p† p, which lies within the spectrum of A. `rr` is the squared residual after the step.
  void add_iteration(double quotient, double rr) {
    least_quotient_ = std::min(least_quotient_, quotient);
    greatest_quotient_ = std::max(greatest_quotient_, quotient);
    ++iterations_;
    inverse_sum_ += 1 / rr;
    if (inverse_sum_ < kGain * marked_sum_) return;
    marked_sum_ = inverse_sum_;
    marked_at_ = iterations_;
  }

  /// A lower bound of the condition number.
  [[nodiscard]] double condition() const { return greatest_quotient_ / least_quotient_; }

  /// One over the sum of 1 / rr is the least squared residual in the Krylov space. It falls even while CG's is level.
  [[nodiscard]] bool has_stagnated() const {
    return iterations_ > kLeastPatience && iterations_ / kPatience > marked_at_;
  }

 private:
  static constexpr double kGain = 1.1;
  /// Times the iterations up to the last gain.
  static constexpr int kPatience = 8;
  static constexpr int kLeastPatience = 3000;

  double least_quotient_ = HUGE_VAL, greatest_quotient_ = 0;
  double inverse_sum_ = 0, marked_sum_ = 0;
  int iterations_ = 0, marked_at_ = 0;
};

}  // namespace quarry
