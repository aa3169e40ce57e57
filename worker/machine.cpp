#include "worker/machine.h"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <vector>

#include "kernels/target/device.h"

namespace quarry::worker {
namespace {

/// The libraries, the slabs and the messages of one process.
constexpr std::uint64_t kProcessBytes = 300'000'000;

/// This process's control group and those above it, through which Slurm and containers set their limits.
std::vector<std::filesystem::path> control_groups() {
  const std::filesystem::path root = "/sys/fs/cgroup";
  std::vector<std::filesystem::path> groups{root};
  std::ifstream membership("/proc/self/cgroup");
  for (std::string line; std::getline(membership, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::filesystem::path group = line.substr(4); !group.empty(); group = group.parent_path()) {
      groups.push_back(root / group);
    }
  }
  return groups;
}

std::uint64_t host_memory() {
  std::uint64_t bytes = std::numeric_limits<std::uint64_t>::max();
  std::ifstream table("/proc/meminfo");
  for (std::string word; table >> word;) {
    if (std::uint64_t kibibytes = 0; word == "MemAvailable:" && table >> kibibytes) bytes = 1024 * kibibytes;
  }
  for (const auto& group : control_groups()) {
    if (std::uint64_t limit = 0; std::ifstream(group / "memory.max") >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

int share_of_cores(MPI_Comm node, int ranks_on_node) {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  const int own = CPU_COUNT(&cores);
  MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node);
  int on_node = CPU_COUNT(&cores);
  for (const auto& group : control_groups()) {
    int quota = 0;
    int period = 0;
    if (std::ifstream(group / "cpu.max") >> quota >> period) on_node = std::min(on_node, quota / period);
  }
  return std::max(1, std::min(own, on_node / ranks_on_node));
}

}  // namespace

MachineShare claim_machine(const Team& team, int threads) {
  MPI_Comm node{};
  MPI_Comm_split_type(team.ranks(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int rank_on_node = 0;
  int ranks_on_node = 0;
  MPI_Comm_rank(node, &rank_on_node);
  MPI_Comm_size(node, &ranks_on_node);
  const int cores = share_of_cores(node, ranks_on_node);
  MPI_Comm_free(&node);

  if (threads == 0) threads = std::getenv("OMP_NUM_THREADS") != nullptr ? omp_get_max_threads() : cores;
  omp_set_num_threads(threads);

  const int sharers = device::select(rank_on_node, ranks_on_node);
  const std::uint64_t share = device::free_memory().value_or(host_memory()) / sharers;
  std::uint64_t memory = share - std::min(share / 2, kProcessBytes);
  MPI_Allreduce(MPI_IN_PLACE, &memory, 1, MPI_UINT64_T, MPI_MIN, team.ranks());
  return {threads, memory};
}

}  // namespace quarry::worker
