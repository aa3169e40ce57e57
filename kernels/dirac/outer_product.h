// Outer products of quark fields, from which the gradient of a Dslash with respect to its links is built. They need
// double precision. Collective.
#pragma once

#include "kernels/field/linear_algebra.h"
#include "kernels/gauge/gradient.h"

namespace quarry {

struct OuterProduct {
  /// The two fields are on opposite parities.
  const Field &here, &ahead;
  /// Each right-hand side is multiplied by its own weight, and their sum by `factor`.
  Scalars weights;
  double factor;
  Coordinate boundary;
};

/// On the sites of `here`, gradient_mu(x) += eta_mu(x) here(x) ahead(x + distance mu)†, with the boundary's sign.
void add_outer_products(LinkGradient& gradient, const OuterProduct& product, int distance);

/// Does the same with (1 + sign gamma_mu) in place of eta, at a distance of one link, and summed over spins and slices.
void add_spin_outer_products(LinkGradient& gradient, const OuterProduct& product, int sign);

}  // namespace quarry
