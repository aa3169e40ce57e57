#include "server/pools/on_demand_recipe.h"

#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "common/job/bad_input.h"
#include "common/job/duration.h"
#include "common/rpc/address.h"
#include "common/rpc/sha256.h"
#include "common/system/launch.h"
#include "server/pools/pool_keys.h"

namespace quarry::server {
namespace {

namespace fs = std::filesystem;

/// A pool's name is part of a pod's name, which must fit a DNS label.
constexpr std::size_t kLongestPoolName = 24;
/// The memory that a rank needs besides its fields.
constexpr std::uint64_t kRankOverheadBytes = 400'000'000;

/// The clusters that sbatch would choose from, given these options.
std::vector<std::string> clusters_in(const std::vector<std::string>& options) {
  std::string names;
  for (const char* variable : {"SLURM_CLUSTERS", "SBATCH_CLUSTERS"}) {
    if (const char* value = std::getenv(variable)) names = value;
  }
  for (const std::string& word : options) {
    if (word.starts_with("--clusters=") || word.starts_with("--cluster=")) names = word.substr(word.find('=') + 1);
  }
  std::vector<std::string> clusters;
  return boost::split(clusters, names, [](char letter) { return letter == ','; });
}

SlurmSettings read_slurm(PoolKeys& keys, const PoolRecipe& recipe) {
  SlurmSettings slurm{.token_file = keys.path("token_file"),
                      .ca_file = keys.path("ca_file", ""),
                      .worker = keys.path("worker", sibling_program(recipe.program())),
                      .script = keys.path("script", sibling_program("../share/quarry/slurm/pool.sbatch")),
                      .log_folder = keys.path("log_folder", "."),
                      .options = keys.words("options")};
  if (!recipe.time_limit) keys.refuse("time_limit", "is missing");
  if (!fs::is_regular_file(slurm.script)) keys.refuse("script", "is not a file: " + slurm.script.string());
  // sbatch would take any other word for the script.
  if (!std::ranges::all_of(slurm.options, [](const std::string& word) { return word.starts_with("--"); })) {
    keys.refuse("options", "must each be one word such as --partition=gpu");
  }
  slurm.clusters = clusters_in(slurm.options);
  if (std::ranges::count(slurm.clusters, "all") > 0) keys.refuse("options", "must name each of --clusters, not all");
  return slurm;
}

/// Kubernetes promises a certificate for the address that it gives each pod, and none for the service's name.
std::string api_of_own_cluster() {
  const char* host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* port = std::getenv("KUBERNETES_SERVICE_PORT_HTTPS");
  if (host == nullptr || port == nullptr) return "https://kubernetes.default.svc";
  const bool is_ipv6 = std::string_view(host).find(':') != std::string_view::npos;
  return is_ipv6 ? fmt::format("https://[{}]:{}", host, port) : fmt::format("https://{}:{}", host, port);
}

KubernetesSettings read_kubernetes(PoolKeys& keys) {
  KubernetesSettings kubernetes{
      .image = keys.text("image"),
      .secret = keys.text("secret", "quarry-pool"),
      .api = keys.text("api", api_of_own_cluster()),
      .account_folder = keys.path("account_folder", "/var/run/secrets/kubernetes.io/serviceaccount"),
      .pod = {}};
  if (!kubernetes.api.starts_with("https://")) keys.refuse("api", "must start with https://");
  if (const toml::node* pod = keys.find("pod")) {
    if (!pod->is_table()) keys.refuse("pod", "must be a table");
    kubernetes.pod = *pod->as_table();
    if (kubernetes.pod.contains("containers") || kubernetes.pod.contains("volumes")) {
      keys.refuse("pod", "cannot replace containers or volumes");
    }
  }
  if (const toml::node* resources = keys.find("resources")) {
    if (!resources->is_table()) keys.refuse("resources", R"(must be a table, such as { "rdma/hca" = 1 })");
    kubernetes.resources = *resources->as_table();
    for (const auto& [name, amount] : kubernetes.resources) {
      if (!amount.is_integer() && !amount.is_string())
        keys.refuse("resources", "must give a count or a text for each name");
    }
  }
  return kubernetes;
}

PoolRecipe read_recipe(PoolKeys& keys) {
  PoolRecipe recipe;
  const std::string provider = keys.choice("provider", {"slurm", "kubernetes"});
  recipe.name = keys.text("name", provider);
  if (recipe.name.size() > kLongestPoolName ||
      recipe.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    keys.refuse("name", fmt::format("must be at most {} of a to z, 0 to 9 and -", kLongestPoolName));
  }
  recipe.server = keys.parsed("server", Address::parse).text();
  recipe.max_pools = keys.count("max_pools");
  recipe.nodes = keys.count("nodes");
  recipe.ranks_per_node = keys.count("ranks_per_node");
  recipe.threads = keys.count("threads");
  recipe.on_gpu = keys.choice("device", {"cpu", "cuda"}, "cpu") == "cuda";
  if (const auto gigabytes = keys.number("gigabytes_per_rank", 0.001, 1e6)) {
    recipe.memory_per_rank = static_cast<std::uint64_t>(*gigabytes * 1e9);
  }
  if (const auto gigabytes = keys.number("host_gigabytes_per_rank", 0.001, 1e6)) {
    if (!recipe.on_gpu) keys.refuse("host_gigabytes_per_rank", R"(is only for device = "cuda")");
    recipe.host_memory_per_rank = static_cast<std::uint64_t>(*gigabytes * 1e9);
  }
  if (keys.find("time_limit") != nullptr) {
    recipe.time_limit = std::chrono::ceil<std::chrono::seconds>(Seconds(keys.parsed("time_limit", parse_duration)));
  }
  recipe.idle = Seconds(keys.number("idle_seconds", 1, 1e6).value_or(recipe.idle.count()));
  recipe.poll = Seconds(keys.number("poll_seconds", 0.1, 3600).value_or(recipe.poll.count()));
  if (provider == "slurm") {
    recipe.cluster = read_slurm(keys, recipe);
  } else {
    recipe.cluster = read_kubernetes(keys);
  }
  keys.refuse_unknown();
  return recipe;
}

}  // namespace

std::optional<std::uint64_t> PoolRecipe::mebibytes_per_node() const {
  if (!on_gpu && !memory_per_rank) return std::nullopt;
  const std::uint64_t bytes = on_gpu ? host_memory_per_rank : memory_per_rank.value_or(0) + kRankOverheadBytes;
  return (bytes * ranks_per_node >> 20) + 1;
}

std::string PoolRecipe::family() const { return fmt::format("quarry-{}-{:.6}", name, sha256_of(server + " " + name)); }

std::vector<std::string> PoolRecipe::worker_options(const std::string& id) const {
  return {"--id=" + id, "--name=" + name, "--server=" + server, fmt::format("--threads={}", threads),
          fmt::format("--idle-seconds={}", idle.count())};
}

std::vector<PoolRecipe> read_recipes(const toml::array& pools, const fs::path& folder) {
  std::vector<PoolRecipe> recipes;
  std::set<std::string> names;
  for (const toml::node& pool : pools) {
    if (!pool.is_table()) throw BadInput("each pool of the configuration must be a table, [[pool]]");
    PoolKeys keys(*pool.as_table(), folder);
    recipes.push_back(read_recipe(keys));
    if (!names.insert(recipes.back().name).second) keys.refuse("name", "must differ from that of every other pool");
  }
  return recipes;
}

}  // namespace quarry::server
