#include "worker/runtime/trial_reading.h"

#include <filesystem>

#include "common/system/process.h"
#include "kernels/formats/file_source.h"
#include "kernels/formats/gauge_reader.h"
#include "kernels/formats/isolation.h"

namespace quarry::worker {

bool survives_reading(const std::string& path) {
  return run_command({std::filesystem::read_symlink("/proc/self/exe"), kTrialReadingOption, path}).end.signal == 0;
}

void try_reading(const std::string& path) try {
  formats::arm_hang_timer();
  formats::FileSource source(path);
  formats::GaugeReader(source, path, {}).read_all([](std::span<const double> /*links*/) { formats::arm_hang_timer(); });
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  // The worker meets the same fault, and reports it.
}

}  // namespace quarry::worker
