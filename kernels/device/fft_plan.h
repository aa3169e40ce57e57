// Unnormalised complex transforms in place, on one rank: FFTW on a CPU, cuFFT on a GPU.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "kernels/device/device.h"

namespace quarry {

/// The sign of the exponent in a Fourier transform.
enum class FftSign { forward = -1, backward = 1 };

/// An array [outer][extents...][inner] of complex numbers, transformed along one to three extents.
struct FftShape {
  std::size_t outer;
  std::vector<int> extents;
  std::size_t inner;
  Precision precision;
};

/// A planned transform of one array. Its results do not depend on the number of threads.
class FftPlan {
 public:
  /// `data` is in device memory, and is what run() transforms.
  FftPlan(const FftShape& shape, void* data);
  ~FftPlan();
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;

  void run(FftSign sign) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace quarry
