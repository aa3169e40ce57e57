#pragma once

#include "kernels/hmc/monomial.h"

namespace quarry {

/// Returns the monomial with the weight (det M)^power, divided by the same at a heavier mass if one is given. The power
/// is at most 1.
std::unique_ptr<Monomial> staggered_monomial(const StaggeredAction& action, double power, double mass,
                                             std::optional<double> heavier);

}  // namespace quarry
