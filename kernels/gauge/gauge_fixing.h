// Landau and Coulomb gauge.
#pragma once

#include "kernels/field/errors.h"
#include "kernels/gauge/gauge_descent.h"

namespace quarry {

struct GaugeFixing {
  enum class Arithmetic { in_double, in_single, single_then_double };

  /// 4 for Landau gauge, 3 for Coulomb gauge.
  int directions = kDirections;
  GaugeMethod method{};
  /// The largest theta to accept. In Coulomb gauge it applies to each time slice.
  double tolerance = 1e-15;
  /// The limit applies to each Gribov copy.
  int max_iterations = 100000;
  Arithmetic arithmetic = Arithmetic::in_double;
  /// Whether to read only 12 reals of each SU(3) link, wherever that can reach the tolerance.
  bool compress = true;
  /// The first copy starts from the field as it is, and the others from random gauges with this key.
  int copies = 1;
  std::uint64_t key = 0;
};

struct GaugeFixingReport {
  /// These are measured in double precision on the gauge-fixed field.
  double functional, theta;
  /// The best copy's theta, at its start and after each iteration.
  std::vector<double> theta_history;
  /// The final functional of each copy.
  std::vector<double> functionals;

  [[nodiscard]] int iterations() const { return static_cast<int>(theta_history.size()) - 1; }
};

/// Throws NumericalError unless every copy reaches the tolerance. Collective.
GaugeFixingReport fix_gauge(GaugeField& u, const GaugeFixing& settings, const Progress& progress);

/// How far the links are from Landau gauge.
double landau_theta(const GaugeField& u);

}  // namespace quarry
