// The limits that Slurm and containers set through Linux's control groups, of version 1 or 2.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>

namespace quarry::worker {

struct GroupLimits {
  std::uint64_t memory_bytes = std::numeric_limits<std::uint64_t>::max();
  std::int64_t cores = std::numeric_limits<std::int64_t>::max();
};

/// The tightest limits of this process's control groups and their ancestors.
GroupLimits control_group_limits(const std::filesystem::path& membership = "/proc/self/cgroup",
                                 const std::filesystem::path& mounts = "/sys/fs/cgroup");

}  // namespace quarry::worker
