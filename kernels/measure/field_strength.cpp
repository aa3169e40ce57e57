#include "kernels/measure/field_strength.h"

#include <numbers>

#include "kernels/field/linear_algebra.h"
#include "kernels/gauge/link_maps.h"
#include "kernels/gauge/paths.h"
#include "kernels/measure/plaquette.h"

namespace quarry {
namespace {

Field clover(const GaugeField& u, int mu, int nu) {
  Field sum = Field::like(u[0]);
  sum_paths(sum, clover_leaves(u, mu, nu));
  Field g = u.algebra_field();
  add_algebra_part(g, 0, 0.25, sum, nullptr, u.group());
  return g;
}

}  // namespace

FieldStrength measure_field_strength(const GaugeField& u) {
  FieldStrength strength{2 * 6 * u.colours() * (1 - measure_plaquettes(u).all), 0, 0};
  // Each plane that contains x is paired with its dual: xy with zt, xz with ty, and xt with yz. For algebra fields,
  // real_dot(a, b) is -tr a b.
  for (int nu = 1; nu < kDirections; ++nu) {
    const Field plane = clover(u, 0, nu);
    const Field dual = clover(u, nu % 3 + 1, (nu + 1) % 3 + 1);
    strength.e_clover += (norm2(plane).front() + norm2(dual).front()) / u.lattice().volume();
    strength.topological_charge += real_dot(plane, dual).front() / (4 * std::numbers::pi * std::numbers::pi);
  }
  return strength;
}

}  // namespace quarry
