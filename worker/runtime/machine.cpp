#include "worker/runtime/machine.h"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <vector>

#include "kernels/comm/placement.h"
#include "kernels/comm/ranks.h"
#include "kernels/device/device.h"
#include "worker/runtime/control_groups.h"

namespace quarry::worker {
namespace {

/// The memory that one process needs apart from fields: its libraries, I/O buffers and messages.
constexpr std::uint64_t kProcessBytes = 300'000'000;

std::uint64_t host_memory() {
  std::uint64_t bytes = std::numeric_limits<std::uint64_t>::max();
  std::ifstream table("/proc/meminfo");
  for (std::string word; table >> word;) {
    if (std::uint64_t kibibytes = 0; word == "MemAvailable:" && table >> kibibytes) bytes = 1024 * kibibytes;
  }
  return std::min(bytes, control_group_limits().memory_bytes);
}

int share_of_cores(MPI_Comm node, int ranks_on_node) {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  // With OMP_PROC_BIND, this thread is bound to the first place alone.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cores);
  }
  const int own = CPU_COUNT(&cores);
  MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node);
  const auto on_node = static_cast<int>(std::min<std::int64_t>(CPU_COUNT(&cores), control_group_limits().cores));
  return std::max(1, std::min(own, on_node / ranks_on_node));
}

std::vector<std::vector<std::uint64_t>> visible_on_each(const NodeRanks& node, const std::vector<std::uint64_t>& own) {
  std::vector<std::vector<std::uint64_t>> visible;
  for (const std::size_t count : gather_from_all(node.comm(), own.size())) {
    const int rank = static_cast<int>(visible.size());
    visible.push_back(rank == node.own_index() ? own : std::vector<std::uint64_t>(count));
    MPI_Bcast(visible.back().data(), static_cast<int>(count), MPI_UINT64_T, rank, node.comm());
  }
  return visible;
}

}  // namespace

MachineShare claim_machine(const Communicator& comm, int threads) {
  const NodeRanks node(comm.ranks());
  program_ranks_on_node = node.size();
  const int cores = share_of_cores(node.comm(), node.size());
  const std::vector<std::uint64_t> visible = device::visible_devices();
  const int index = assign_devices(visible_on_each(node, visible))[node.own_index()];
  device::select(index);
  const std::uint64_t own_device = visible[index];
  const std::vector<std::uint64_t> devices = gather_from_all(node.comm(), own_device);

  if (threads == 0) threads = std::getenv("OMP_NUM_THREADS") != nullptr ? omp_get_max_threads() : cores;
  omp_set_num_threads(threads);

  const std::uint64_t sharers = std::ranges::count(devices, own_device);
  const std::uint64_t share = device::free_memory().value_or(host_memory()) / sharers;
  std::uint64_t memory = share - std::min(share / 2, kProcessBytes);
  MPI_Allreduce(MPI_IN_PLACE, &memory, 1, MPI_UINT64_T, MPI_MIN, comm.ranks());
  return {threads, memory};
}

}  // namespace quarry::worker
