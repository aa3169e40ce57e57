#include "server/pools/slurm.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "server/pools/slurm_command.h"

namespace quarry::server {
namespace {

/// squeue has many more states for a job that may yet run, such as RESIZING or RESV_DEL_HOLD.
constexpr std::array<std::string_view, 12> kEndedStates{"BOOT_FAIL", "CANCELLED", "COMPLETED", "COMPLETING",
                                                        "DEADLINE",  "FAILED",    "NODE_FAIL", "OUT_OF_MEMORY",
                                                        "PREEMPTED", "REVOKED",   "STAGE_OUT", "TIMEOUT"};

class Slurm : public Provider {
 public:
  Slurm(PoolRecipe recipe, std::stop_token stop) : recipe_(std::move(recipe)), stop_(std::move(stop)) {}

  std::vector<Allocation> list() override {
    std::vector<Allocation> allocations;
    for (const std::string& cluster : std::get<SlurmSettings>(recipe_.cluster).clusters) list(cluster, allocations);
    return allocations;
  }

  void request(const std::string& id) override {
    const auto& slurm = std::get<SlurmSettings>(recipe_.cluster);
    const auto minutes = std::chrono::ceil<std::chrono::minutes>(recipe_.time_limit.value());
    std::vector<std::string> words{"sbatch",
                                   fmt::format("--nodes={}", recipe_.nodes),
                                   fmt::format("--ntasks-per-node={}", recipe_.ranks_per_node),
                                   fmt::format("--cpus-per-task={}", recipe_.threads),
                                   fmt::format("--time={}", minutes.count()),
                                   "--chdir=" + slurm.log_folder.string(),
                                   "--output=%x.log"};
    const auto append = [&](const std::vector<std::string>& more) {
      words.insert(words.end(), more.begin(), more.end());
    };
    if (recipe_.on_gpu) append({fmt::format("--gres=gpu:{}", recipe_.ranks_per_node)});
    // A later --mem overrides this one, but --mem-per-cpu and --mem-per-gpu exclude it.
    const bool sets_memory =
        std::ranges::any_of(slurm.options, [](const std::string& word) { return word.starts_with("--mem-per-"); });
    if (const auto memory = recipe_.mebibytes_per_node(); memory && !sets_memory)
      append({fmt::format("--mem={}M", *memory)});
    if (!slurm.clusters.front().empty()) append({fmt::format("--clusters={}", fmt::join(slurm.clusters, ","))});
    append(slurm.options);
    // These come last, so that no option overrides them. The job is found again by its name, and it must not be
    // requeued, since an id is good for one start.
    append({"--job-name=" + id, "--no-requeue"});

    // The script is a fixed file, which passes on its arguments as words.
    append({slurm.script, slurm.worker, "--token-file=" + slurm.token_file.string()});
    if (!slurm.ca_file.empty()) append({"--ca-file=" + slurm.ca_file.string()});
    append(recipe_.worker_options(id));
    run(words);
  }

  void cancel(const Allocation& allocation) override { run_on(allocation.cluster, {"scancel", allocation.handle}); }

 private:
  void list(const std::string& cluster, std::vector<Allocation>& allocations) {
    std::istringstream lines(
        run_on(cluster, {"squeue", "--me", "--all", "--noheader", "--sort=i", "--states=all", "--format=%A %T %j %r"}));
    const std::string prefix = recipe_.family() + "-";
    for (std::string line; std::getline(lines, line);) {
      Allocation allocation{.id = {}, .handle = {}, .cluster = cluster};
      std::string state;
      std::istringstream words(line);
      std::getline(words >> allocation.handle >> state >> allocation.id >> std::ws, allocation.reason);
      if (std::ranges::count(kEndedStates, state) > 0) continue;
      // A suspended job counts as not started, since its silence is no fault.
      allocation.has_started = state == "RUNNING";
      if (allocation.reason == "None") allocation.reason.clear();
      if (allocation.id.starts_with(prefix)) allocations.push_back(allocation);
    }
  }

  std::string run_on(const std::string& cluster, std::vector<std::string> words) {
    if (!cluster.empty()) words.insert(words.begin() + 1, "--clusters=" + cluster);
    return run(words);
  }

  std::string run(const std::vector<std::string>& words) { return output_of(words, kClusterTimeout, stop_); }

  PoolRecipe recipe_;
  std::stop_token stop_;
};

}  // namespace

std::unique_ptr<Provider> slurm_provider(const PoolRecipe& recipe, const std::stop_token& stop) {
  return std::make_unique<Slurm>(recipe, stop);
}

}  // namespace quarry::server
