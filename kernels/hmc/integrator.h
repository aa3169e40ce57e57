// Reversible integrators with nested time scales (Sexton and Weingarten). Collective.
#pragma once

#include "kernels/hmc/hamiltonian.h"

namespace quarry {

struct Integration {
  enum class Scheme { leapfrog, omelyan, force_gradient };

  Scheme scheme = Scheme::omelyan;
  double length = 1;
  /// Of the outermost level.
  int steps = 10;
  /// The steps that an inner level takes wherever the one above it moves the links. The second is the last level's.
  int substeps = 1, gauge_substeps = 2;
};

void integrate(Potential& potential, const Integration& integration, GaugeField& u, Momenta& p);

}  // namespace quarry
