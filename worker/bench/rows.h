// The measurements of `quarry bench`. Collective.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/comm/geometry.h"
#include "worker/runtime/communicator.h"

namespace quarry::bench {

struct Timing {
  std::string name;
  std::string work;
  Coordinate extents;
  double seconds;
  double flops;
  /// The least memory traffic that the kernel can have, if each pass moves everything that it touches once.
  double bytes;
};

struct Ratio {
  std::string name;
  std::string meaning;
  double value;
};

struct Report {
  /// The bandwidth in bytes per second, summed over all ranks.
  double read_bandwidth = 0;
  std::vector<Timing> timings;
  std::vector<Ratio> ratios;
};

struct Settings {
  /// If this is empty, each row chooses its own lattice.
  std::optional<Coordinate> extents;
  std::vector<int> grid;
  /// The name of the only row to run. If it is empty, all rows run.
  std::string only;
  std::uint64_t memory_per_rank = 0;
};

std::vector<std::string> row_names();

/// Throws BadInput if a lattice does not fit the grid or the memory.
Report measure(const worker::Communicator& comm, const Settings& settings);

}  // namespace quarry::bench
