// The gluon propagator D(p) = 2 sum over mu of tr A_mu(p) A_mu(p)† / (3 generators V), where A_mu = TA(U_mu) / (i g0)
// and g0^2 = 2N / beta. At p = 0 the 3 becomes 4. Collective.
#pragma once

#include <vector>

#include "kernels/gauge/gauge_field.h"

namespace quarry {

struct GluonPropagator {
  /// The distinct values of the sum over mu of 4 sin^2(p_mu / 2), in rising order.
  std::vector<double> p2;
  /// The mean of D over the modes that have each value of p2.
  std::vector<double> propagator;
};

/// It uses only the modes within the distance `cylinder` of a diagonal, in units of 2 pi over the smallest spatial
/// extent.
GluonPropagator measure_gluon_propagator(const GaugeField& u, double beta, double cylinder);

}  // namespace quarry
