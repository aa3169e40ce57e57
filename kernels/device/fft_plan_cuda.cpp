#include <cufft.h>

#include <functional>
#include <new>
#include <numeric>
#include <stdexcept>
#include <string>

#include "kernels/device/buffer.h"
#include "kernels/device/fft_plan.h"

namespace quarry {
namespace {

void check(cufftResult result) {
  if (result == CUFFT_ALLOC_FAILED) throw std::bad_alloc();
  if (result != CUFFT_SUCCESS) throw std::runtime_error("cuFFT failed with code " + std::to_string(result));
}

}  // namespace

/// cuFFT has only one batch index. If the shape has an inner index, that is the batch, and the outer index becomes a
/// loop of calls.
struct FftPlan::State {
  State() { check(cufftCreate(&plan)); }
  ~State() { cufftDestroy(plan); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  cufftHandle plan{};
  char* data = nullptr;
  bool is_double = true;
  std::size_t calls = 1;
  std::size_t call_bytes = 0;
  std::size_t work_bytes = 0;
};

FftPlan::FftPlan(const FftShape& shape, void* data) : state_(std::make_unique<State>()) {
  std::vector<long long> extents(shape.extents.begin(), shape.extents.end());
  const long long length = std::accumulate(extents.begin(), extents.end(), 1LL, std::multiplies());
  const bool strided = shape.inner > 1;
  const auto stride = static_cast<long long>(shape.inner);
  const long long distance = strided ? 1 : length;
  const auto batch = static_cast<long long>(strided ? shape.inner : shape.outer);
  state_->data = static_cast<char*>(data);
  state_->is_double = shape.precision == Precision::float64;
  state_->calls = strided ? shape.outer : 1;
  state_->call_bytes = length * shape.inner * complex_bytes(shape.precision);
  check(cufftSetAutoAllocation(state_->plan, 0));
  check(cufftMakePlanMany64(state_->plan, static_cast<int>(extents.size()), extents.data(), extents.data(), stride,
                            distance, extents.data(), stride, distance, state_->is_double ? CUFFT_Z2Z : CUFFT_C2C,
                            batch, &state_->work_bytes));
}

FftPlan::~FftPlan() = default;

void FftPlan::run(FftSign sign) const {
  const Buffer work(state_->work_bytes);
  if (work.data() != nullptr) check(cufftSetWorkArea(state_->plan, work.data()));
  for (std::size_t call = 0; call < state_->calls; ++call) {
    auto* doubles = reinterpret_cast<cufftDoubleComplex*>(state_->data + call * state_->call_bytes);
    auto* floats = reinterpret_cast<cufftComplex*>(doubles);
    check(state_->is_double ? cufftExecZ2Z(state_->plan, doubles, doubles, static_cast<int>(sign))
                            : cufftExecC2C(state_->plan, floats, floats, static_cast<int>(sign)));
  }
}

}  // namespace quarry
