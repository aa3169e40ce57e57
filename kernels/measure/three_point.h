// The connected two- and three-point functions of a baryon from a point source, with its sink at rest. Collective.
#pragma once

#include "kernels/measure/mesons.h"
#include "kernels/measure/nucleon.h"

namespace quarry {

struct FormFactorSetup {
  double mass;
  Coordinate position{};
  /// Counted from the source.
  int sink_time;
  /// All momenta 2 pi n / L with n^2 up to this are taken.
  int most_n2 = 3;
  SolverSettings solver{};
};

/// Momenta of one size form a shell, and are averaged. All are real parts.
struct BaryonCorrelators {
  /// By shell, rising from 0.
  std::vector<double> q2{}, momenta{};
  /// [shell][t]
  std::vector<double> two_point{};
  /// [u, d][shell][tau], for tau from 0 to the sink's time. The first is unpolarised, with the current gamma_t. The
  /// second has i gamma_x gamma_y and gamma_x, and is the slope in q_y.
  std::vector<double> electric{}, magnetic{};
  InversionReport report{};
};

/// It solves five propagators. Throws NumericalError.
BaryonCorrelators measure_baryon(WilsonFermion& m, const FormFactorSetup& setup, const Progress& progress);

/// Z, for which the three-point function of the current J is the sum of exp(i q.y) tr Z† gamma_5 J S.
Field sequential_propagator(WilsonSolver& solver, const Propagator& forward, const BaryonSink& sink, Flavour flavour,
                            InversionReport& report);

}  // namespace quarry
