#include "client/service/pool_shape.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "client/system/child.h"
#include "common/job/bad_input.h"
#include "common/system/launch.h"

namespace quarry::client {

std::optional<std::string> why_no_gpu() {
  using std::filesystem::exists;
  // The second is the driver's door under WSL.
  if (!exists("/dev/nvidiactl") && !exists("/dev/dxg") && !exists("/proc/driver/nvidia")) {
    return "this machine has no NVIDIA driver";
  }
  const std::filesystem::path worker = sibling_program("quarry-worker-cuda");
  if (!exists(worker)) return fmt::format("quarry was built without CUDA, so there is no {}", worker.string());
  Child probe({worker, "--probe"});
  std::string last_words = "its probe failed";
  while (const std::optional<std::string> line = probe.read_line()) last_words = *line;
  // A run on the CPU, beside a GPU that stands idle, would waste its allocation.
  if (probe.wait() == 1) throw BadInput(last_words + ", or give --device cpu");
  return probe.wait() == 0 ? std::nullopt : std::optional(last_words);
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
  return words;
}

}  // namespace quarry::client
