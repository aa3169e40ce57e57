#include "kernels/fermion/quark_smearing.h"

#include "kernels/gauge/paths.h"

namespace quarry {

QuarkSmearing::QuarkSmearing(const GaugeField& u, const Coordinate& boundary, double width, int steps, int stride)
    : hop_(u.lattice(), u.colours(), kTime, Hop::Signs::laplacian, boundary),
      steps_(steps),
      neighbour_weight_(width * width / (4.0 * stride * stride * steps)) {
  Field links = Field::like(u[0]);
  for (int mu = 0; mu < kTime; ++mu) {
    sum_paths(links, u.colours(), {{std::vector(stride, Leg{&u[mu], mu, 1})}});
    hop_.add_term(links, mu, stride);
  }
}

void QuarkSmearing::apply(Field& quarks, const Pulse& pulse) const {
  Field next = Field::like(quarks);
  for (int i = 0; i < steps_; ++i) {
    hop_.apply(next, quarks, {.x = &quarks, .own = 1 - 6 * neighbour_weight_, .hop = neighbour_weight_});
    std::swap(next, quarks);
    pulse();
  }
}

}  // namespace quarry
