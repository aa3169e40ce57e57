// Paths as a table that one rolled loop walks, so that all shapes share a kernel.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/gauge/paths.h"

namespace quarry {

/// One pass over memory. Its limits bound the kernel's arguments, and the memory of its halos.
struct PathWalk {
  static constexpr std::size_t kMostReads = 128, kMostSteps = 384, kMostPaths = 128, kMostTasks = 4;

  struct Read {
    const Field* field;
    Coordinate offset;

    bool operator==(const Read&) const = default;
  };
  struct Step {
    std::uint8_t read, path;
    bool backward, starts_path, ends_path, is_special;
  };
  struct Ending {
    double weight;
    std::uint8_t part;
    bool ends_part;
  };
  struct Task {
    Field* out;
    int first_step, end_step;
  };

  /// These change nothing and return false if there is no room, or if the task and the earlier ones depend on each
  /// other.
  bool take(const Path& path);
  bool take(const PathTask& task);

  std::vector<Read> reads;
  std::vector<Step> steps;
  std::vector<Ending> paths;
  std::vector<Task> tasks;
};

void walk_paths(const PathWalk& walk, const Pass& pass);

}  // namespace quarry
