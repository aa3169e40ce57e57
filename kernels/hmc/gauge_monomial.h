#pragma once

#include "kernels/gauge/gauge_action.h"
#include "kernels/hmc/monomial.h"

namespace quarry {

std::unique_ptr<Monomial> gauge_monomial(const GaugeAction& action);

}  // namespace quarry
