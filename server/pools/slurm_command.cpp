#include "server/pools/slurm_command.h"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

#include "common/system/process.h"

namespace quarry::server {

std::string output_of(const std::vector<std::string>& words, Seconds timeout, const std::stop_token& stop) {
  // A user's defaults, such as SQUEUE_PARTITION, are filters that would hide pools. Those for sbatch still serve.
  // A coordinator that is itself a job must not hand that job's shape to its pools.
  std::vector<std::string> command = env_without({"SQUEUE_", "SCANCEL_", "SLURM_", "SRUN_", "PMI_", "PMIX_"});
  for (const char* kept : {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_MPI_TYPE"}) {
    if (const char* value = std::getenv(kept)) command.push_back(fmt::format("{}={}", kept, value));
  }
  command.insert(command.end(), words.begin(), words.end());
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  const CommandResult result =
      run_command(command, [&] { return stop.stop_requested() || std::chrono::steady_clock::now() > deadline; });
  if (result.was_abandoned) {
    throw std::runtime_error(words[0] + (stop.stop_requested() ? " was broken off" : " did not answer in time"));
  }
  if (result.end.status != 0) {
    throw std::runtime_error(fmt::format("{} failed: {:.1000}", words[0], boost::trim_copy(result.errors)));
  }
  return result.output;
}

}  // namespace quarry::server
