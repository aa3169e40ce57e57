// The kernels of gauge fixing. The links stay as they are while a transformation g is improved, so an iteration
// reads them but never writes them, and they gather no rounding. In any precision. Collective.
#pragma once

#include <vector>

#include "kernels/gauge/colouring.h"
#include "kernels/gauge/gauge_field.h"

namespace quarry {

/// Landau gauge is one problem. Coulomb gauge is one for each time slice, which has numbers of its own.
struct GaugeProblem {
  const GaugeField& u;
  /// 4 for Landau gauge, 3 for Coulomb gauge.
  int directions;
  /// For SU(3): rebuild the third row of each matrix instead of reading it.
  bool two_rows = false;

  [[nodiscard]] int parts() const { return directions == kDirections ? 1 : u.lattice().extents()[kTime]; }
};

/// One number for each part of a problem.
using ByPart = std::vector<double>;

/// Of the links transformed by g.
struct GaugeCondition {
  /// The mean of Re tr U / N over the links in the fixed directions.
  ByPart functional;
  /// The mean of tr Delta Delta† / N over sites.
  ByPart theta;
  /// The means of Re tr Delta d† / N for each of the fields d that were given.
  std::vector<ByPart> overlaps;
};

/// Delta(x) = 2 TA(sum over mu of U_mu(x - mu) - U_mu(x)) is written to `delta` unless that is null.
/// `partners` are at most two algebra fields.
GaugeCondition gauge_gradient(const GaugeProblem& problem, const Field& g, Field* delta,
                              const std::vector<const Field*>& partners = {});

/// out = (1 + factor * direction) g, reunitarised: the exponential to first order. `out` may be g.
void turn(const GaugeProblem& problem, Field& out, const ByPart& factor, const Field& direction, const Field& g);

/// One sweep. It maximises the functional in each subgroup at each site, with each rotation r stretched to
/// 1 + omega (r - 1), normalised. Returns the condition between the even and the odd sites' turns, which costs no
/// pass of its own; with an odd extent, that at the end.
GaugeCondition overrelax(const GaugeProblem& problem, Field& g, double omega);

/// The mean of Re tr a b† / N, for algebra fields.
ByPart overlap(const GaugeProblem& problem, const Field& a, const Field& b);
/// y = x + factor y
void add_to_scaled(const GaugeProblem& problem, Field& y, const ByPart& factor, const Field& x);

}  // namespace quarry
