// The kernels of gauge fixing. Collective.
#pragma once

#include "kernels/gauge/gauge_field.h"

namespace quarry {

struct GaugeCondition {
  /// The mean of Re tr U / N over all links.
  double functional;
  /// The mean of tr Delta Delta† / N over sites.
  double theta;
};

/// A traceless anti-Hermitian matrix on every site, two reals to a number.
Field algebra_field(const GaugeField& u);

/// Writes Delta(x) = 2 TA(sum over mu of U_mu(x - mu) - U_mu(x)) to an algebra field.
GaugeCondition landau_gradient(Field& delta, const GaugeField& u);

/// g = 1 + factor * generator, reunitarised: the exponential to first order.
void exponentiate(Field& g, double factor, const Field& generator, int colours);

}  // namespace quarry
