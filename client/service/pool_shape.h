#pragma once

#include <optional>
#include <string>
#include <vector>

namespace quarry::client {

enum class Device { kAuto, kCpu, kCuda };

/// A pool on this machine, as the options ask for it.
struct PoolShape {
  int ranks = 1;
  /// If it is empty, the pool chooses.
  std::vector<int> grid;
  std::optional<int> threads;
  Device device = Device::kAuto;
  /// The command that starts the ranks in place of mpirun, or empty.
  std::string launcher{};
  /// One of kTransportNames, or empty.
  std::string transport{};
  /// Whether an option has set the ranks.
  bool has_ranks = false;
};

std::optional<std::string> why_no_gpu();

/// Whether the pool is to run on the GPU. Throws BadInput if it must, and cannot.
bool uses_gpu(Device device);

/// --grid, --threads and --transport, as the MPI programs and the server take them.
std::vector<std::string> shape_words(const PoolShape& shape);

}  // namespace quarry::client
