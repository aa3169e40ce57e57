// Shares a node's cores, memory and GPUs among its ranks.
#pragma once

#include <cstdint>

#include "worker/runtime/communicator.h"

namespace quarry::worker {

struct MachineShare {
  int threads;
  /// The bytes available for fields on the rank that has the least.
  std::uint64_t memory;
};

/// Selects this rank's device and sets its number of threads. If `threads` is 0, that is OMP_NUM_THREADS, or else the
/// rank's share of the node's cores. Collective.
MachineShare claim_machine(const Communicator& comm, int threads);

}  // namespace quarry::worker
