// The scales of the Wilson flow. docs/results.md gives the rules.
#pragma once

#include <span>
#include <vector>

#include "client/analysis/ensemble.h"
#include "client/analysis/quantity.h"

namespace quarry::client {

/// t0 and w0, from the action density at each of the rising times.
std::vector<Quantity> flow_scales(std::span<const double> times, const Ensemble& density);

}  // namespace quarry::client
