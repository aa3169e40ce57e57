// Solves M x = b for staggered quarks, by conjugate gradients on the even sites. Collective.
#pragma once

#include "kernels/fermion/staggered.h"
#include "kernels/solver/conjugate_gradient.h"

namespace quarry {

struct EvenOdd {
  Field even, odd;
};

/// M†M = 4 m^2 - D^2 on the even sites.
class StaggeredNormalOperator final : public PositiveOperator {
 public:
  StaggeredNormalOperator(const StaggeredHop& hop, double mass, int sources)
      : hop_(hop), mass_(mass), hopped_(hop.quark_field(Sites::odd, sources)) {}

  Numbers apply_and_dot(Field& out, const Field& in) override {
    hop_.apply(hopped_, in);
    return hop_.apply_axpby_dot(out, 4 * mass_ * mass_, in, -1, hopped_);
  }

 private:
  const StaggeredHop& hop_;
  double mass_;
  Field hopped_;
};

struct Stop {
  /// Of the true |b - M x| / |b|.
  double tolerance = 1e-10;
  int max_iterations = 100000;
};

struct StaggeredSolution {
  EvenOdd x;
  /// The applications of M†M, for each source.
  std::vector<int> iterations;
  /// The worst true |b - M x| / |b|.
  double residual;
};

/// Throws NumericalError unless every source reaches the tolerance.
StaggeredSolution solve_staggered(const StaggeredHop& hop, double mass, const EvenOdd& b, const Stop& stop,
                                  const Pulse& pulse);

}  // namespace quarry
