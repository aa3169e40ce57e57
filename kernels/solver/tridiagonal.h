// Lanczos' matrix of an operator, which CG gives for nothing. Its eigenvalues lie within the operator's, and the
// outermost ones close in on the ends of the spectrum as CG converges.
#pragma once

#include <cmath>
#include <utility>
#include <vector>

namespace quarry {

class Tridiagonal {
 public:
  /// After each iteration of CG on the operator plus `shift`.
  void add_iteration(double alpha, double beta, double shift) {
    rows_.push_back({1 / alpha + carried_ - shift, beta / (alpha * alpha)});
    carried_ = beta / alpha;
  }

  [[nodiscard]] bool reaches_below(double level) const { return count_below(level) > 0; }
  [[nodiscard]] bool reaches_above(double level) const { return count_below(level) < rows_.size(); }

  /// The least and the greatest eigenvalue, which must be positive, to four digits.
  [[nodiscard]] std::pair<double, double> ends() const {
    return {level_where([&](double level) { return reaches_below(level); }),
            level_where([&](double level) { return !reaches_above(level); })};
  }

 private:
  struct Row {
    double diagonal, squared_next;
  };

  /// Bisects the logarithm for the level from which a condition holds.
  template <class Condition>
  static double level_where(const Condition& holds) {
    double exponent = 0;
    for (int i = 0; i < 24; ++i) exponent += std::ldexp(holds(std::exp2(exponent)) ? -1 : 1, 7 - i);
    return std::exp2(exponent);
  }

  /// By Sturm's sequence.
  [[nodiscard]] std::size_t count_below(double level) const {
    std::size_t count = 0;
    double taken = 0;
    for (const Row& row : rows_) {
      const double pivot = row.diagonal - level - taken;
      count += pivot < 0 ? 1 : 0;
      taken = row.squared_next / pivot;
    }
    return count;
  }

  std::vector<Row> rows_;
  double carried_ = 0;
};

}  // namespace quarry
