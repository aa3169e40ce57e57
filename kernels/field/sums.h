// Sums over all sites and ranks, whose bits depend on neither the grid nor the threads.
#pragma once

#include <vector>

#include "kernels/field/field.h"

namespace quarry {

/// A set of `count` global sums. Kernels add to them through view(sums); see kernel.h.
class Sums {
 public:
  /// The sums are for kernels on fields that have the lattice and the precision of `like`.
  Sums(const Field& like, int count);

  [[nodiscard]] int distinct_lanes() const { return distinct_lanes_; }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] const Buffer& accumulators() const { return accumulators_; }

  /// Returns the sums over all ranks. A sum is NaN if one of its terms was not finite. It is collective, and waits for
  /// the device.
  [[nodiscard]] std::vector<double> totals() const;

 private:
  MPI_Comm ranks_;
  int distinct_lanes_;
  int count_;
  Buffer accumulators_;
};

}  // namespace quarry
