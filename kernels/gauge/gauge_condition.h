// The kernels of gauge fixing. The links stay fixed while a gauge transformation g is improved, so an iteration never
// writes them, and they accumulate no rounding errors. The kernels work in either precision. Collective.
#pragma once

#include <vector>

#include "kernels/gauge/colouring.h"
#include "kernels/gauge/gauge_field.h"

namespace quarry {

/// Landau gauge is a single problem. Coulomb gauge splits into an independent subproblem for each time slice.
struct GaugeProblem {
  const GaugeField& u;
  /// 4 for Landau gauge, 3 for Coulomb gauge.
  int directions;
  /// Whether to rebuild the third row of each SU(3) matrix instead of reading it.
  bool two_rows = false;

  [[nodiscard]] int subproblems() const { return directions == kDirections ? 1 : u.lattice().extents()[kTime]; }
};

/// One number for each subproblem of a GaugeProblem.
using PerSubproblem = std::vector<double>;

/// How near the links are to the gauge, once they are transformed by g.
struct GaugeCondition {
  /// The mean of Re tr U / N over the links in the fixed directions.
  PerSubproblem functional;
  /// The mean of tr Delta Delta† / N over sites.
  PerSubproblem theta;
  /// The means of Re tr Delta d† / N for each of the fields d that were given.
  std::vector<PerSubproblem> overlaps;
};

/// Measures the gauge condition. The gradient Delta(x) = 2 TA(sum over mu of U_mu(x - mu) - U_mu(x)) is written to
/// `delta` unless that is null. `partners` are at most two algebra fields, whose overlaps with Delta are returned.
GaugeCondition gauge_gradient(const GaugeProblem& problem, const Field& g, Field* delta,
                              const std::vector<const Field*>& partners = {});

/// out = (1 + factor * direction) g, reunitarised: the exponential to first order. `out` may be g.
void update_transformation(const GaugeProblem& problem, Field& out, const PerSubproblem& factor, const Field& direction,
                           const Field& g);

/// Makes one sweep of overrelaxation. It maximises the functional in each subgroup at each site, and stretches each
/// rotation r to 1 + omega (r - 1), normalised. It returns the condition after the even sites' update and before the
/// odd sites', which needs no extra pass. With an odd extent, it returns the condition after the sweep.
GaugeCondition overrelax(const GaugeProblem& problem, Field& g, double omega);

/// The mean of Re tr a b† / N, for algebra fields.
PerSubproblem overlap(const GaugeProblem& problem, const Field& a, const Field& b);
/// y = x + factor y
void add_to_scaled(const GaugeProblem& problem, Field& y, const PerSubproblem& factor, const Field& x);

}  // namespace quarry
