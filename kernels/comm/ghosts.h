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

/// A range of the ghost array to write: either messages, or blended ghosts whose messages have arrived.
struct GhostFill {
  const Ghosts& ghosts;
  const GhostDestinations& destinations;
  unsigned first, end;
};

/// Fills them with as many components of the field's sites as a ghost has.
void fill_with_sites(const GhostFill& fill, const PackArray& field);

}  // namespace quarry
