// Quantities that follow from a step's observables, which are recognised by name and shape.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "client/analysis/ensemble.h"
#include "client/analysis/quantity.h"

namespace quarry::client {

/// Each of the observables has been measured, on a lattice of these extents.
std::vector<Quantity> derived_from(std::span<const Ensemble> observables, const std::array<int, 4>& extents);

}  // namespace quarry::client
