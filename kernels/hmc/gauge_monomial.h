#pragma once

#include "kernels/hmc/monomial.h"

namespace quarry {

/// S = -(1 / N) sum of weight Re tr loop - (adjoint / N^2) sum |tr P|^2, over each site's 6 plaquettes, 12 rectangles,
/// and 16 loops mu nu rho -mu -nu -rho round a cube.
struct LoopWeights {
  double plaquette, rectangle = 0, cube = 0, adjoint = 0;
};

/// MILC's tadpole-improved action, with the loops of so many asqtad or HISQ flavours. beta is 10 / g^2.
LoopWeights one_loop_symanzik(double beta, double u0, bool sea_is_hisq, int sea_flavours);

std::unique_ptr<Monomial> gauge_monomial(const LoopWeights& weights);

}  // namespace quarry
