// What the gradients of hops are made of. In double precision, and collective.
#pragma once

#include "kernels/field/linear_algebra.h"
#include "kernels/gauge/gradient.h"

namespace quarry {

struct OuterProduct {
  /// On opposite parities.
  const Field &here, &ahead;
  /// For each rhs, and for all.
  Scalars weights;
  double factor;
  Coordinate boundary;
};

/// On the sites of `here`, gradient_mu(x) += eta_mu(x) here(x) ahead(x + distance mu)†, with the boundary's sign.
void add_outer_products(LinkGradient& gradient, const OuterProduct& product, int distance);

/// The same with (1 + sign gamma_mu) in the place of eta, over one link, and summed over spins and slices.
void add_spin_outer_products(LinkGradient& gradient, const OuterProduct& product, int sign);

}  // namespace quarry
