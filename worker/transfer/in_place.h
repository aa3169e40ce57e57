// Attempts to use the coordinator's files in place. After any fault the bytes go through the leader instead, and that
// way alone decides what is wrong with a file, so messages do not depend on the grid or on what the ranks can see.
#pragma once

#include <spdlog/spdlog.h>

#include <exception>

#include "worker/runtime/communicator.h"

namespace quarry::worker {

class InPlaceAttempt {
 public:
  /// Runs work that is not collective, unless earlier work of this attempt has failed. Returns whether all has worked.
  bool tries(const auto& work) {
    try {
      if (!has_failed_) work();
    } catch (const std::exception& fault) {
      spdlog::debug("a file goes through the coordinator: {}", fault.what());
      has_failed_ = true;
    }
    return !has_failed_;
  }

  /// Collective.
  [[nodiscard]] bool has_worked_on_all(const Communicator& comm) const {
    return comm.maximum(has_failed_ ? 1 : 0) == 0;
  }

 private:
  bool has_failed_ = false;
};

/// Adds up the ranks' weighted sums. Collective.
inline std::uint64_t total_of(const Communicator& comm, std::uint64_t sum) {
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, comm.ranks());
  return sum;
}

}  // namespace quarry::worker
