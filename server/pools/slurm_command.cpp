#include "server/pools/slurm_command.h"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "common/system/spawn.h"

namespace quarry::server {
namespace {

/// Unlike a pipe, it need not be drained, and no grandchild can keep its reader waiting.
class MemoryFile {
 public:
  MemoryFile() {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "memfd_create");
  }
  ~MemoryFile() { close(descriptor_); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  [[nodiscard]] int descriptor() const { return descriptor_; }

  [[nodiscard]] std::string text() const {
    std::string text(lseek(descriptor_, 0, SEEK_END), '\0');
    if (pread(descriptor_, text.data(), text.size(), 0) < 0) throw std::system_error(errno, std::generic_category());
    return text;
  }

 private:
  int descriptor_ = memfd_create("output", MFD_CLOEXEC);
};

}  // namespace

std::string output_of(const std::vector<std::string>& words, Seconds timeout, const std::stop_token& stop) {
  const MemoryFile out;
  const MemoryFile err;
  // A user's defaults, such as SQUEUE_PARTITION, are filters that would hide pools. Those for sbatch still serve.
  // A coordinator that is itself a job must not hand that job's shape to its pools.
  std::vector<std::string> command = env_without({"SQUEUE_", "SCANCEL_", "SLURM_", "SRUN_", "PMI_", "PMIX_"});
  for (const char* kept : {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_MPI_TYPE"}) {
    if (const char* value = std::getenv(kept)) command.push_back(fmt::format("{}={}", kept, value));
  }
  command.insert(command.end(), words.begin(), words.end());
  const pid_t child = spawn(command, {.input = -1, .output = out.descriptor(), .errors = err.descriptor()});
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  int status = -1;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (stop.stop_requested() || std::chrono::steady_clock::now() > deadline) {
      kill(-child, SIGKILL);
      waitpid(child, nullptr, 0);
      throw std::runtime_error(words[0] + (stop.stop_requested() ? " was broken off" : " did not answer in time"));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  if (status != 0) throw std::runtime_error(fmt::format("{} failed: {:.1000}", words[0], boost::trim_copy(err.text())));
  return out.text();
}

}  // namespace quarry::server
