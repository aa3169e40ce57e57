// Local staggered mesons of two quarks from one source at x0:
//   C(p, t) = Re sum over the slice t0 + t of exp(-i p.(x - x0)) sign(x - x0) sum over colours of b_c(x)† a_c(x).
// Collective.
#pragma once

#include <array>
#include <vector>

#include "kernels/measure/propagator.h"

namespace quarry {

/// By its sign, and its spin and taste.
enum class MesonChannel {
  /// 1: gamma_5 x gamma_5, the Goldstone boson
  pion,
  /// (-1)^(x + y + z): gamma_0 gamma_5 x gamma_0 gamma_5
  pion_05,
  /// The mean of (-1)^x, (-1)^y and (-1)^z: gamma_i x gamma_i
  rho,
  /// The mean of (-1)^(y + z), (-1)^(z + x) and (-1)^(x + y): gamma_0 gamma_i x gamma_0 gamma_i
  rho_0,
};

/// p_i is 2 pi / L_i times it.
using Momentum = std::array<int, 3>;

class Meson {
 public:
  Meson(const Propagator& a, const Propagator& b);

  [[nodiscard]] std::vector<double> correlator(MesonChannel channel, const Momentum& momentum) const;

 private:
  Field overlap_;
  Coordinate position_;
};

}  // namespace quarry
