// Hybrid Monte Carlo. Collective.
#pragma once

#include "kernels/hmc/integrator.h"

namespace quarry {

struct HmcScheme {
  Theory theory;
  Integration integration{};
  SolveTolerances tolerances{};
  /// The first updates that are all accepted.
  std::uint64_t warmup = 0;
  /// The first updates in which the number of steps is tuned. After them it is frozen.
  std::uint64_t tuning = 0;
};

/// With the links, all that the future of a chain depends on.
struct HmcState {
  std::uint64_t key = 0;
  std::uint32_t updates = 0;
  /// 0 until it is tuned. A trajectory rounds it.
  double tuned_steps = 0;
  /// Of all terms in turn; empty at the start.
  std::vector<Range> ranges{};
};

struct Trajectory {
  double delta_h;
  bool accepted;
  int steps;
  /// In the order of monomials_of.
  std::vector<MonomialReport> terms;
};

/// If it throws, a NumericalError or what `progress` throws, u and the state are as they were.
Trajectory run_trajectory(GaugeField& u, HmcState& state, const HmcScheme& scheme, const Progress& progress);

}  // namespace quarry
