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

/// One line of the scaling table: an iteration of HISQ CG and its parts, in seconds on the slowest rank.
struct ScalingPoint {
  /// "weak" or "strong".
  std::string kind;
  int ranks;
  Coordinate extents, grid;
  double iteration;
  /// The same local lattice on every rank at once, but with no halos or sums over ranks.
  double work_alone;
  /// An iteration has two of each.
  double halo_alone, sum_alone;
  /// The speed of each rank, over that in the first line of this kind.
  double efficiency = 1;
};

struct Report {
  /// The bandwidth in bytes per second, summed over all ranks.
  double read_bandwidth = 0;
  std::vector<Timing> timings;
  std::vector<Ratio> ratios;
  std::vector<ScalingPoint> scaling;
  /// Empty on one rank.
  std::string transport;
};

struct Settings {
  /// If this is empty, each row chooses its own lattice.
  std::optional<Coordinate> extents;
  std::vector<int> grid;
  /// The directions, such as "yzt", in which a lone rank sends halos to itself for the row hisq_scaling.
  std::string halos = "xyzt";
  /// The name of the only row to run. If it is empty, all rows run.
  std::string only;
  std::uint64_t memory_per_rank = 0;
};

std::vector<std::string> row_names();

/// Throws BadInput if a lattice does not fit the grid or the memory.
Report measure(const worker::Communicator& comm, const Settings& settings);

}  // namespace quarry::bench
