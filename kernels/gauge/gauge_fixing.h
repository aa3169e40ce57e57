// Landau gauge by Fourier-accelerated steepest descent (Davies and others, 1988).
#pragma once

#include "kernels/gauge/gauge_condition.h"
#include "kernels/lattice/errors.h"

namespace quarry {

struct GaugeFixing {
  double alpha = 0.08;
  double tolerance = 1e-15;
  int max_iterations = 100000;
};

struct GaugeFixingReport {
  /// Of the field that is handed back.
  GaugeCondition condition;
  int iterations;
};

/// Throws NumericalError unless theta reaches the tolerance. Collective.
GaugeFixingReport fix_landau_gauge(GaugeField& u, const GaugeFixing& settings, const Pulse& pulse);

}  // namespace quarry
