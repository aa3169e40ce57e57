// The methods that improve a gauge transformation g. Collective.
#pragma once

#include <memory>

#include "kernels/gauge/gauge_condition.h"

namespace quarry {

struct GaugeMethod {
  enum class Kind {
    /// Steps of (alpha / 2) Delta.
    steepest_descent,
    /// The same, with each mode of Delta weighted by p²_max / p² (Davies and others, 1988).
    fourier,
    /// That direction as the gradient of a non-linear conjugate gradient (Hudspith, arXiv:1405.5812).
    fourier_cg,
    overrelaxation,
  };

  Kind kind = Kind::fourier_cg;
  double alpha = 0.08;
  double omega = 1.7;
};

class GaugeDescent {
 public:
  /// The problem and g must outlive it.
  static std::unique_ptr<GaugeDescent> start(const GaugeProblem& problem, Field& g, const GaugeMethod& method);
  virtual ~GaugeDescent() = default;

  /// A part whose theta is within `goal` may be left as it is.
  virtual void iterate(double goal) = 0;
  /// For g as it is now.
  [[nodiscard]] const GaugeCondition& condition() const { return now_; }

 protected:
  GaugeCondition now_;
};

double mean_of(const ByPart& numbers);

}  // namespace quarry
