// The methods that improve a gauge transformation g. Collective.
#pragma once

#include <memory>

#include "kernels/gauge/gauge_condition.h"

namespace quarry {

struct GaugeMethod {
  enum class Kind {
    /// Steepest descent takes steps of (alpha / 2) Delta.
    steepest_descent,
    /// Fourier acceleration also weights each mode of Delta by p²_max / p² (Davies and others, 1988).
    fourier,
    /// This uses the accelerated gradient in a non-linear conjugate gradient (Hudspith, arXiv:1405.5812).
    fourier_cg,
    overrelaxation,
  };

  Kind kind = Kind::fourier_cg;
  double alpha = 0.08;
  double omega = 1.7;
};

class GaugeDescent {
 public:
  /// The problem and g must outlive the descent.
  static std::unique_ptr<GaugeDescent> start(const GaugeProblem& problem, Field& g, const GaugeMethod& method);
  virtual ~GaugeDescent() = default;

  /// Improves g once. A subproblem whose theta is already within `goal` may be left as it is.
  virtual void iterate(double goal) = 0;
  /// Returns the gauge condition of the current g.
  [[nodiscard]] const GaugeCondition& condition() const { return now_; }

 protected:
  GaugeCondition now_;
};

double mean_of(const PerSubproblem& numbers);

}  // namespace quarry
