// The signs that are folded into the links of a Dslash.
#pragma once

#include "kernels/device/elementary.h"
#include "kernels/field/kernel.h"

namespace quarry {

/// Returns the boundary's sign for a link that ends at the unwrapped coordinate `end`. A link of three steps can cross
/// an extent of 2 twice, and then has no sign.
SITE Doubles edge_sign(Doubles end, double extent, double boundary) {
  const Mask<Doubles> crosses_once = (end >= extent && end < 2 * extent) || (end < 0 && end >= -extent);
  return crosses_once ? splat(boundary) : splat(1);
}

SITE Doubles staggered_phase(const SitesView& sites, unsigned pack, int mu) {
  Doubles earlier{};
  for (int nu = kTime; nu != mu; nu = (nu + 1) % kDirections) earlier += sites.coordinate(pack, nu);
  return alternating_sign(earlier);
}

}  // namespace quarry
