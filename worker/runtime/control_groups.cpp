#include "worker/runtime/control_groups.h"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>

namespace quarry::worker {
namespace {

/// Where there is no limit, a file is missing or holds "max", -1 or a huge number.
void tighten(GroupLimits& limits, const std::filesystem::path& group) {
  for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
    if (std::uint64_t bytes = 0; std::ifstream(group / file) >> bytes)
      limits.memory_bytes = std::min(limits.memory_bytes, bytes);
  }
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) limits.cores = std::min(limits.cores, quota / period);
}

}  // namespace

GroupLimits control_group_limits(const std::filesystem::path& membership, const std::filesystem::path& mounts) {
  GroupLimits limits;
  std::ifstream lines(membership);
  // A line is NUMBER:CONTROLLERS:/GROUP. Version 2 names no controllers, and version 1 mounts them by their names.
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line.substr(line.find(':') + 1));
    std::string controllers;
    std::string group;
    std::getline(std::getline(fields, controllers, ':'), group);
    // A container may see its own group as the top one.
    std::filesystem::path folder = mounts / controllers;
    tighten(limits, folder);
    for (const auto& name : std::filesystem::path(group).relative_path()) tighten(limits, folder /= name);
  }
  return limits;
}

}  // namespace quarry::worker
