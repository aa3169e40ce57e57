#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace quarry::server {

/// How long a cluster has to answer one call.
constexpr std::chrono::seconds kClusterTimeout{60};

/// A pool that a cluster has been asked for, and that has not ended.
struct Allocation {
  /// The id under which the pool joins.
  std::string id;
  /// The cluster's own name for it, such as a Slurm job id.
  std::string handle;
  bool has_started = false;
  /// Why it has not started, in the cluster's words, or empty.
  std::string reason{};
  /// The cluster that runs it, if Slurm's --clusters was given.
  std::string cluster{};
};

/// A cluster, as the source of one recipe's pools. The cluster alone remembers them, so that a restart loses none.
/// Calls may block, and throw std::exception.
class Provider {
 public:
  virtual ~Provider() = default;

  /// Lists the pools that have not ended, oldest first.
  virtual std::vector<Allocation> list() = 0;
  /// The id starts with the recipe's family and a hyphen. Even if this throws, the cluster may have got the request.
  virtual void request(const std::string& id) = 0;
  virtual void cancel(const Allocation& allocation) = 0;
};

}  // namespace quarry::server
