// What follows from Wilson loops. docs/results.md gives the rules.
#pragma once

#include <array>
#include <vector>

#include "client/analysis/ensemble.h"
#include "client/analysis/quantity.h"

namespace quarry::client {

/// creutz[I-1][J-1], in this shape, from loops[I-1][J-1] as far as they reach.
Quantity creutz_ratios(const Ensemble& loops, const std::vector<std::size_t>& shape);

/// effective_potential, potential, potential_time, string_tension, coulomb_coefficient and r0, from
/// space_time[R-1][T-1] on a lattice of these extents.
std::vector<Quantity> static_potential(const Ensemble& loops, const std::array<int, 4>& extents);

}  // namespace quarry::client
