#include "client/service/pool_shape.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "common/job/bad_input.h"
#include "common/system/exit_status.h"
#include "common/system/launch.h"
#include "common/system/process.h"

namespace quarry::client {

std::optional<std::string> why_no_gpu() {
  using std::filesystem::exists;
  // Under WSL, the driver's device is /dev/dxg.
  if (!exists("/dev/nvidiactl") && !exists("/dev/dxg") && !exists("/proc/driver/nvidia")) {
    return "this machine has no NVIDIA driver";
  }
  const std::filesystem::path worker = sibling_program("quarry-worker-cuda");
  if (!exists(worker)) return fmt::format("quarry was built without CUDA, so there is no {}", worker.string());
  const CommandResult probe = run_command({worker, "--probe"});
  if (probe.end.status == kExitDone) return std::nullopt;
  std::string reason = probe.errors.empty() ? "its probe " + probe.end.text() : probe.last_error();
  // There is a GPU, but the kernels do not run on it. Falling back to the CPU would waste the allocation.
  if (probe.end.status == kExitFailed) throw BadInput(reason + ", or give --device cpu");
  return reason;
}

bool uses_gpu(Device device) {
  if (device == Device::kCpu) return false;
  const std::optional<std::string> reason = why_no_gpu();
  if (reason && device == Device::kCuda) {
    throw BadInput(fmt::format("--device cuda: no GPU can be used: {}; try --device cpu", *reason));
  }
  return !reason;
}

std::vector<std::string> shape_words(const PoolShape& shape) {
  std::vector<std::string> words;
  if (!shape.grid.empty()) words = {"--grid", fmt::format("{}", fmt::join(shape.grid, ","))};
  if (shape.threads) words.insert(words.end(), {"--threads", std::to_string(*shape.threads)});
  if (!shape.transport.empty()) words.insert(words.end(), {"--transport", shape.transport});
  return words;
}

}  // namespace quarry::client
