// Gaussian smearing of staggered quarks: (1 + width^2 Laplacian / (4 steps))^steps, which tends to a profile of
// exp(-r^2 / width^2) on a unit field. The Laplacian takes two links at a time, and so keeps a quark's taste:
//   4 (Laplacian psi)(x) = sum over i = x, y, z of U_i(x) U_i(x + i) psi(x + 2i) + the same backwards - 2 psi(x).
// Collective.
#pragma once

#include "kernels/fermion/hop.h"
#include "kernels/gauge/gauge_field.h"
#include "kernels/lattice/errors.h"

namespace quarry {

class QuarkSmearing {
 public:
  /// With fewer than 3 width^2 / 4 steps, the profile would oscillate.
  QuarkSmearing(const GaugeField& u, const Coordinate& boundary, double width, int steps);

  /// For the sites of one parity.
  void apply(Field& quarks, const Pulse& pulse) const;

 private:
  Hop hop_;
  int steps_;
  double neighbour_weight_;
};

}  // namespace quarry
