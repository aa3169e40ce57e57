#include "worker/runtime/trial_reading.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "common/system/spawn.h"
#include "kernels/formats/file_source.h"
#include "kernels/formats/gauge_reader.h"

namespace quarry::worker {

bool survives_reading(const std::string& path) {
  const pid_t child = spawn({std::filesystem::read_symlink("/proc/self/exe"), kTrialReadingOption, path},
                            {.input = -1, .output = STDERR_FILENO, .errors = STDERR_FILENO});
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFEXITED(status);
}

void try_reading(const std::string& path) try {
  // Twenty seconds, and more at a rate far below that of unpacking gzip.
  const rlim_t seconds = 20 + std::filesystem::file_size(path) / 5'000'000;
  const rlimit of_processor{seconds, seconds};
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CPU, &of_processor);
  ::setrlimit(RLIMIT_CORE, &no_core);
  formats::FileSource source(path);
  formats::GaugeReader(source, path, {}).read_all([](std::span<const double> /*links*/) {});
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  // The worker meets the same fault, and reports it.
}

}  // namespace quarry::worker
