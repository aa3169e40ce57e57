#include "kernels/gauge/update.h"

#include <algorithm>

#include "kernels/gauge/sweep.h"

namespace quarry {

double update(GaugeField& u, ChainState& state, const UpdateScheme& scheme) {
  // A start file may be unitary to single precision only.
  if (state.updates == 0) reunitarise(u);

  double acceptance = 1;
  if (scheme.algorithm == UpdateScheme::Algorithm::heatbath) {
    heatbath_sweep(u, scheme.beta, state.key, state.updates);
  } else {
    acceptance = metropolis_sweep(u, scheme.beta, scheme.hits, state.metropolis_step, state.key, state.updates);
    if (state.updates < scheme.thermalisation) {
      // At strong coupling every step is accepted too often, and past this one proposals get no wider.
      constexpr double kWidestStep = 2;
      state.metropolis_step = std::min(state.metropolis_step * (0.5 + acceptance), kWidestStep);
    }
  }
  for (int i = 0; i < scheme.overrelaxation; ++i) overrelaxation_sweep(u);
  ++state.updates;
  return acceptance;
}

}  // namespace quarry
