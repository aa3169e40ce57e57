// D(p) = 2 sum over mu of tr A_mu(p) A_mu(p)† / (3 generators V), with 4 for 3 at p = 0, where
// A_mu = TA(U_mu) / (i g0) and g0^2 = 2N / beta. Collective.
#pragma once

#include <vector>

#include "kernels/gauge/gauge_field.h"

namespace quarry {

struct GluonPropagator {
  /// The rising values of the sum over mu of 4 sin^2(p_mu / 2).
  std::vector<double> p2;
  /// The mean over the modes with each.
  std::vector<double> propagator;
};

/// Counts the modes within `cylinder` of a diagonal, in units of 2 pi over the smallest spatial extent.
GluonPropagator measure_gluon_propagator(const GaugeField& u, double beta, double cylinder);

}  // namespace quarry
