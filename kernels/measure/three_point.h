// The connected two- and three-point functions of a baryon from a point source, with its sink at rest. Collective.
#pragma once

#include "kernels/measure/mesons.h"
#include "kernels/measure/nucleon.h"

namespace quarry {

struct FormFactorSetup {
  double mass;
  Coordinate position{};
  /// The sink's time slice, counted from the source.
  int sink_time;
  /// All momenta 2 pi n / L with n^2 up to this are taken.
  int max_n2 = 3;
  SolverSettings solver{};
};

/// Momenta of equal size form a shell, and are averaged. All correlators are real parts.
struct BaryonCorrelators {
  /// Each shell's q^2, rising from 0, and its number of momenta.
  std::vector<double> q2{}, momenta{};
  /// The two-point function, as [shell][t].
  std::vector<double> two_point{};
  /// The three-point functions, as [u, d][shell][tau], for tau from 0 to the sink's time. The electric one is
  /// unpolarised, and has the current gamma_t. The magnetic one has the polarisation i gamma_x gamma_y and the current
  /// gamma_x, and is the slope in q_y.
  std::vector<double> electric{}, magnetic{};
  InversionReport report{};
};

/// It solves for five propagators, one forward and four sequential, and throws NumericalError if a solve fails.
BaryonCorrelators measure_baryon(WilsonFermion& m, const FormFactorSetup& setup, const Progress& progress);

/// Returns the sequential propagator Z. The three-point function of a current J is the sum of exp(i q.y) tr Z† gamma_5
/// J S.
Field sequential_propagator(WilsonSolver& solver, const Propagator& forward, const BaryonSink& sink, Flavour flavour,
                            InversionReport& report);

}  // namespace quarry
