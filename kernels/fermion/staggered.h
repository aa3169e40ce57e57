// Naive staggered quarks in MILC's conventions: M = 2m + D, with
//   (D psi)(x) = sum over mu of eta_mu(x) [U_mu(x) psi(x + mu) - U_mu(x - mu)† psi(x - mu)],
//   eta_t = 1, eta_x = (-1)^t, eta_y = (-1)^(t + x), eta_z = (-1)^(t + x + y).
// D is anti-Hermitian and changes parity. Everything here is collective.
#pragma once

#include "kernels/gauge/gauge_field.h"
#include "kernels/lattice/linear_algebra.h"

namespace quarry {

/// D. It keeps links of its own, with signs and adjoints folded in, and each is read once for all sources.
class StaggeredHop {
 public:
  static constexpr int kHops = 2 * kDirections;

  /// A hop across the edge in mu is multiplied by boundary[mu].
  StaggeredHop(const GaugeField& u, const Coordinate& boundary);

  [[nodiscard]] Field quark_field(Sites parity, int sources) const {
    return {links_.lattice(), parity, colours_, sources};
  }

  /// out = D in
  void apply(Field& out, const Field& in) const;
  /// out = a x + b D in. `out` may be x.
  void apply_axpby(Field& out, double a, const Field& x, double b, const Field& in) const;
  /// The same, and returns Re x† out.
  Numbers apply_axpby_dot(Field& out, double a, const Field& x, double b, const Field& in) const;

  /// For each site written and each source.
  [[nodiscard]] double flops_per_site() const { return 2 * colours_ * (4 * colours_ * kHops - 1); }

 private:
  int colours_;
  Field links_;
};

}  // namespace quarry
