#include <fftw3.h>

#include <functional>
#include <numeric>
#include <stdexcept>

#include "kernels/device/fft_plan.h"

namespace quarry {
namespace {

/// Transforms the lines that start at an address.
using Call = std::function<void(void* first)>;

template <class Plan, class Number>
Call call_of(Plan* made, void (*execute)(Plan*, Number*, Number*), void (*destroy)(Plan*)) {
  if (made == nullptr) throw std::runtime_error("FFTW cannot plan the transform");
  return [execute, plan = std::shared_ptr<Plan>(made, destroy)](void* first) {
    execute(plan.get(), static_cast<Number*>(first), static_cast<Number*>(first));
  };
}

/// It plans with FFTW_ESTIMATE, because a plan that was chosen by timing would differ from run to run.
Call plan_call(const FftShape& shape, std::size_t lines, void* data, int sign) {
  std::vector<fftw_iodim64> dimensions(shape.extents.size());
  auto stride = static_cast<std::ptrdiff_t>(shape.inner);
  for (std::size_t i = dimensions.size(); i-- > 0; stride *= shape.extents[i])
    dimensions[i] = {shape.extents[i], stride, stride};
  const auto rank = static_cast<int>(dimensions.size());
  const fftw_iodim64 batch{static_cast<std::ptrdiff_t>(lines), 1, 1};
  if (shape.precision == Precision::float64) {
    auto* array = static_cast<fftw_complex*>(data);
    return call_of(fftw_plan_guru64_dft(rank, dimensions.data(), 1, &batch, array, array, sign, FFTW_ESTIMATE),
                   fftw_execute_dft, fftw_destroy_plan);
  }
  // FFTW requires each call to have the same 16-byte alignment as the plan, which an odd count of single-precision
  // numbers breaks.
  const bool odd = shape.inner == 1 ? stride % 2 != 0 : lines % 2 != 0;
  auto* array = static_cast<fftwf_complex*>(data);
  return call_of(fftwf_plan_guru64_dft(rank, dimensions.data(), 1, &batch, array, array, sign,
                                       FFTW_ESTIMATE | (odd ? FFTW_UNALIGNED : 0)),
                 fftwf_execute_dft, fftwf_destroy_plan);
}

}  // namespace

/// The calls of one serial plan are divided among OpenMP threads, because FFTW's own threading may change its
/// algorithm.
struct FftPlan::State {
  State(const FftShape& array_shape, void* array)
      : shape(array_shape),
        data(static_cast<char*>(array)),
        length(std::accumulate(shape.extents.begin(), shape.extents.end(), std::size_t{1}, std::multiplies())),
        lines_per_call(std::gcd(shape.inner, std::size_t{16})),
        forward(plan_call(shape, lines_per_call, data, FFTW_FORWARD)),
        backward(plan_call(shape, lines_per_call, data, FFTW_BACKWARD)) {}

  FftShape shape;
  char* data;
  std::size_t length, lines_per_call;
  Call forward, backward;
};

FftPlan::FftPlan(const FftShape& shape, void* data) : state_(std::make_unique<State>(shape, data)) {}
FftPlan::~FftPlan() = default;

void FftPlan::run(FftSign sign) const {
  const State& state = *state_;
  const Call& call = sign == FftSign::forward ? state.forward : state.backward;
  const std::size_t inner = state.shape.inner;
#pragma omp parallel for schedule(static)
  for (std::size_t line = 0; line < state.shape.outer * inner; line += state.lines_per_call) {
    call(state.data + (line / inner * state.length * inner + line % inner) * complex_bytes(state.shape.precision));
  }
}

}  // namespace quarry
