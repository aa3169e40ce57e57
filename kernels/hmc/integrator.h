// Reversible integrators with nested time scales (Sexton and Weingarten). Collective.
#pragma once

#include "kernels/hmc/hamiltonian.h"

namespace quarry {

struct Integration {
  enum class Scheme { leapfrog, omelyan, force_gradient };

  Scheme scheme = Scheme::omelyan;
  double length = 1;
  /// The number of steps of the outermost level.
  int steps = 10;
  /// The number of steps that an inner level takes for each link update of the level above it. `gauge_substeps` is for
  /// the innermost level, and `substeps` for the others.
  int substeps = 1, gauge_substeps = 2;
};

void integrate(Potential& potential, const Integration& integration, GaugeField& u, Momenta& p);

}  // namespace quarry
