// Quantities derived from the correlators of Wilson-type fermions. docs/wilson.md has the formulas.
#pragma once

#include <array>

#include "client/analysis/ensemble.h"
#include "client/analysis/quantity.h"

namespace quarry::client {

/// `midpoint_ratio[t]` and `residual_mass`, after any index of the mass.
std::vector<Quantity> residual_mass(const Ensemble& midpoint, const Ensemble& pion);

struct BaryonObservables {
  const Ensemble &q2, &momenta, &two_point, &electric, &magnetic;
};

std::vector<Quantity> form_factors(const BaryonObservables& observables, const std::array<int, 4>& extents);

}  // namespace quarry::client
