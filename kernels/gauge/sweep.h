// One pass over all links, which must be in the group. In any precision. Collective.
#pragma once

#include "kernels/gauge/gauge_action.h"

namespace quarry {

/// What is done to a link in each of its subgroups. Heatbath and Metropolis also reunitarise it.
enum class Move {
  /// Not with the adjoint term.
  heatbath,
  metropolis,
  /// A reflection that keeps the linear part of the action, with an accept step for the adjoint term.
  overrelaxation,
};

struct Sweep {
  Move move;
  GaugeAction action;
  std::uint64_t key = 0;
  /// The chain's updates so far, and the sweeps of this kind within the update. They count the random numbers.
  std::uint32_t update = 0;
  int repeat = 0;
  /// Metropolis proposals for each link, each a rotation of about `step` radians in one subgroup.
  int hits = 1;
  double step = 0;
  /// The links go next to another sweep of this action. If that will not read their last rows, none is written.
  bool is_followed = false;
};

/// Returns the share of Metropolis hits that were accepted, or 1.
double run_sweep(GaugeField& u, const Sweep& sweep);

}  // namespace quarry
