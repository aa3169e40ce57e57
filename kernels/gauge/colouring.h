// Splits a sweep into passes whose sites can change at once. Passes depend on global coordinates alone.
#pragma once

#include <vector>

#include "kernels/field/field.h"

namespace quarry {

/// The sites of one parity or, with a table, those that have one colour in it.
struct Pass {
  Sites sites = Sites::all;
  const int* colours = nullptr;
  int colour = 0;
};

/// No two sites of a pass are neighbours.
std::vector<Pass> site_passes(const Field& field);

/// No two links along mu in a pass share a plaquette or, if there are any, a rectangle. Rectangles need extents
/// of at least 3.
std::vector<Pass> link_passes(const Field& field, int mu, bool rectangles);

}  // namespace quarry
