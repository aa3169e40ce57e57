// Fetches a fixed list of single sites from other ranks. Collective.
#pragma once

#include <mpi.h>

#include <vector>

#include "kernels/device/pack_array.h"

namespace quarry {

class SiteExchange {
 public:
  struct Wanted {
    int rank;
    /// The slot on that rank, and the one to fill on this.
    unsigned from, to;
  };

  SiteExchange(MPI_Comm ranks, std::vector<Wanted> wanted);

  /// The arrays have one precision, single or double, and sites of one size. They may be the same array.
  void run(const PackArray& from, PackArray& to) const;

 private:
  /// The slots of all messages in one direction, rank after rank.
  struct Messages {
    std::vector<int> counts;
    Buffer slots;
  };

  MPI_Comm ranks_;
  Messages out_, in_;
};

}  // namespace quarry
