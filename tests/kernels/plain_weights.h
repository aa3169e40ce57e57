// The weight of a gauge field by plain loops and dense determinants.
#pragma once

#include "kernels/hmc/theory.h"

namespace quarry::reference {

double plain_gauge_action(const GaugeField& u, const GaugeAction& action);

/// For a few hundred components at most.
double plain_log_weight_of_sea(const GaugeField& u, const Theory& theory);

}  // namespace quarry::reference
