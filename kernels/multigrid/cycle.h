// One level of multigrid as a preconditioner, and the solver that the level above calls. Collective.
#pragma once

#include "kernels/multigrid/prolongator.h"
#include "kernels/multigrid/smoother.h"

namespace quarry {

struct CoarseCorrection {
  std::shared_ptr<const Prolongator> p;
  /// Roughly the inverse of P† M P.
  OperatorPtr solver;
};

/// Approximates the inverse of M's Schur complement on the odd sites, in single precision: first the coarse correction,
/// unless this is the coarsest level, and then the smoother.
OperatorPtr multigrid_cycle(NearestNeighbourPtr m, Smoother smoother, std::optional<CoarseCorrection> correction);

/// Approximates the inverse of M by GCR on its Schur complement. It stops at the relative residual or after a few dozen
/// iterations, and never throws for missing the tolerance.
OperatorPtr loose_solver(const NearestNeighbourPtr& m, OperatorPtr cycle, double tolerance);

}  // namespace quarry
