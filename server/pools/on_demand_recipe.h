// One [[pool]] of the coordinator's configuration. docs/deployment.md describes the keys.
#pragma once

#include <toml++/toml.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "server/clock.h"

namespace quarry::server {

struct SlurmSettings {
  std::filesystem::path token_file;
  /// It is empty if no CA file is needed.
  std::filesystem::path ca_file;
  std::filesystem::path worker;
  std::filesystem::path script;
  std::filesystem::path log_folder;
  std::vector<std::string> options;
  /// The clusters that --clusters names. An empty name stands for the coordinator's own cluster.
  std::vector<std::string> clusters{""};
};

struct KubernetesSettings {
  std::string image;
  std::string secret;
  std::string api;
  /// Holds `token`, `ca.crt` and `namespace`.
  std::filesystem::path account_folder;
  /// Merged into the spec of each pod.
  toml::table pod;
  /// More limits of a worker pod, such as RDMA devices.
  toml::table resources{};
};

struct PoolRecipe {
  std::string name;
  /// The address at which pools reach the coordinator.
  std::string server;
  int max_pools = 1;
  int nodes = 1;
  int ranks_per_node = 1;
  int threads = 1;
  bool on_gpu = false;
  /// Bytes for each rank's fields.
  std::optional<std::uint64_t> memory_per_rank;
  /// Bytes of the node's memory for each rank with a GPU.
  std::uint64_t host_memory_per_rank = 16'000'000'000;
  std::optional<std::chrono::seconds> time_limit;
  Seconds idle{300};
  Seconds poll{30};
  std::variant<SlurmSettings, KubernetesSettings> cluster;

  [[nodiscard]] int ranks() const { return nodes * ranks_per_node; }
  [[nodiscard]] std::string program() const { return on_gpu ? "quarry-worker-cuda" : "quarry-worker"; }
  /// The memory to ask the cluster for.
  [[nodiscard]] std::optional<std::uint64_t> mebibytes_per_node() const;
  /// The prefix of the ids of its pools. It is the same after a restart, and differs between coordinators.
  [[nodiscard]] std::string family() const;
  /// The worker's options, apart from its credentials and its time limit.
  [[nodiscard]] std::vector<std::string> worker_options(const std::string& id) const;
};

/// Relative paths start from `folder`. Throws BadInput.
std::vector<PoolRecipe> read_recipes(const toml::array& pools, const std::filesystem::path& folder);

}  // namespace quarry::server
