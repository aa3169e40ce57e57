#pragma once

#include "kernels/hmc/monomial.h"

namespace quarry {

/// The weight (det M)^power, over the same at a heavier mass if there is one. The power is at most 1.
std::unique_ptr<Monomial> staggered_monomial(const StaggeredAction& action, double power, double mass,
                                             std::optional<double> heavier);

}  // namespace quarry
