// Sums over all sites and ranks, whose bits depend on neither the grid nor the threads.
#pragma once

#include <vector>

#include "kernels/field/field.h"

namespace quarry {

/// Kernels add to it through view(sums) of kernel.h.
class Sums {
 public:
  /// For kernels on fields that have the lattice and the precision of `like`.
  Sums(const Field& like, int count);

  [[nodiscard]] int distinct_lanes() const { return distinct_lanes_; }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] const Buffer& accumulators() const { return accumulators_; }

  /// NaN where a term was not finite. Collective, and waits for the device.
  [[nodiscard]] std::vector<double> totals() const;

 private:
  MPI_Comm ranks_;
  int distinct_lanes_;
  int count_;
  Buffer accumulators_;
};

}  // namespace quarry
