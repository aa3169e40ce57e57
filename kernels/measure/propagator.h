// What is measured on a staggered quark propagator.
#pragma once

#include <vector>

#include "kernels/fermion/source.h"
#include "kernels/solver/staggered_solver.h"

namespace quarry {

struct PropagatorReport {
  /// |x|^2 over all colours, on each time slice counted from the source.
  std::vector<double> pion;
  /// Re b† x over all colours, which is 2m times the sum of `pion`.
  double trace;
  /// The mean of the colours.
  double iterations;
  double residual;
};

/// Solves for all colours of the source together. Throws NumericalError. Collective.
PropagatorReport measure_propagator(const GaugeField& u, double mass, const Coordinate& boundary,
                                    const QuarkSource& source, const Stop& stop, const Pulse& pulse);

}  // namespace quarry
