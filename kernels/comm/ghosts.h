// The ghost array of one field in one stencil, and the kernels that fill it.
#pragma once

#include "kernels/comm/ghost_plan.h"
#include "kernels/device/pack_array.h"

namespace quarry {

/// It is laid out as a PackArray.
struct Ghosts {
  [[nodiscard]] std::size_t pack_bytes() const {
    return complex_bytes(packing.precision) * packing.lanes * components * rhs_count;
  }

  const GhostPlan* plan;
  Packing packing;
  int components, rhs_count;
  char* data = nullptr;
};

/// For each message and then for this rank: the start of the ghost array, or of the outgoing copy of it, to write to.
using GhostDestinations = std::array<void*, GhostPlan::kMaxMessages + 1>;

/// Writes the messages with whole sites of the field, and this rank's lanes of the blended ghosts.
void gather_sites(const PackArray& field, const Ghosts& ghosts, const GhostDestinations& destinations);

/// Finishes the blended ghosts from `first` to before `end`, whose messages have arrived.
void blend_ghosts(const Ghosts& ghosts, unsigned first, unsigned end);

}  // namespace quarry
