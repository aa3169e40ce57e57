// One update of a pure gauge Markov chain: a sweep, then its overrelaxation.
#pragma once

#include "kernels/gauge/sweep.h"

namespace quarry {

struct UpdateScheme {
  /// The move must be heatbath or Metropolis.
  Move move = Move::heatbath;
  GaugeAction action;
  int overrelaxation = 0;
  int hits = 1;
  /// The Metropolis step is tuned in these first updates alone, since tuning breaks detailed balance.
  std::uint64_t thermalisation = 0;
};

/// The state of a chain. Together with the links, it determines all later updates.
struct ChainState {
  std::uint64_t key = 0;
  std::uint32_t updates = 0;
  double metropolis_step = 0.3;
};

/// Returns the acceptance. Collective.
double update(GaugeField& u, ChainState& state, const UpdateScheme& scheme);

}  // namespace quarry
