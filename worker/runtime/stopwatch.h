#pragma once

#include <chrono>

#include "kernels/device/device.h"

namespace quarry::worker {

/// Measures wall time. A reading first waits for the device to finish its work.
class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    device::finish();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace quarry::worker
