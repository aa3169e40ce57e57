// Shares a node's cores, memory and GPUs among its ranks.
#pragma once

#include <cstdint>

#include "worker/runtime/communicator.h"

namespace quarry::worker {

struct MachineShare {
  int threads;
  /// The bytes that the poorest rank has for fields.
  std::uint64_t memory;
};

/// Takes this rank's device and sets its threads: `threads`, or if that is 0, OMP_NUM_THREADS or its share of the
/// cores. Collective.
MachineShare claim_machine(const Communicator& comm, int threads);

}  // namespace quarry::worker
