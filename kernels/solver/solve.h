// What the solvers of all quarks share. Collective.
#pragma once

#include <memory>
#include <string>

#include "kernels/dirac/precision.h"
#include "kernels/solver/conjugate_gradient.h"
#include "kernels/solver/local_residual.h"

namespace quarry {

inline EvenOdd even_odd_fields(const DslashLinks& hop, int sources) {
  return {hop.quark_field(Sites::even, sources), hop.quark_field(Sites::odd, sources)};
}

using Half = Field EvenOdd::*;
/// Each with the other.
inline constexpr std::array kHalves{std::pair{&EvenOdd::even, &EvenOdd::odd}, std::pair{&EvenOdd::odd, &EvenOdd::even}};

/// Re x† y for each source.
Numbers real_dot(const EvenOdd& x, const EvenOdd& y);

struct SolverSettings {
  /// Of |b - M x| / |b|. It also sets the accuracy of each time slice: see refinement.h.
  double tolerance = 1e-10;
  /// For one source and mass.
  int max_iterations = 100000;
  SolverPrecision precision{};
  /// Of the root of the mean over sites of |b - M x|^2 / |x|^2, which sees the tail of a heavy quark in space too.
  std::optional<double> heavy_quark_tolerance{};
  /// Over all sources and masses, where a caller has the choice.
  int vectors_at_once = 4;
};

/// Of a squared residual, in one solve. Rounding stalls a solver that is asked for more.
inline constexpr double kDeepestReduction = 1e-28;

Numbers plus(Numbers a, const Numbers& b);
RhsMask above(const Numbers& values, double limit);
/// |r| / |b| from their squares. Throws NumericalError if one is not finite.
Numbers relative_residuals(Numbers rr, const Numbers& bb);

/// Gives system.a with links of another form.
using InnerOperator = std::function<std::unique_ptr<NormalOperator>(const LinkForm&)>;

/// CG with each form in turn, for as long as a source stalls. Returns the true squared residuals.
Numbers iterate_through(const std::vector<LinkForm>& forms, const InnerOperator& inner, ShiftedSystem system, Field& x,
                        Effort& effort, const Progress& progress);

struct Goal {
  const char* name = "residual";
  const char* key = "tolerance";
  double tolerance;
};

/// What a solve has left wrong, and the key that would allow it.
struct Shortfall {
  std::string text;
  const char* key;
};

Shortfall excess_over(const Goal& goal, double residual);

/// Throws a NumericalError that says why the solver stopped on this source, and what to change.
[[noreturn]] void throw_unconverged(const Shortfall& shortfall, const SolverPrecision& precision, const Effort& effort,
                                    int source);

}  // namespace quarry
