#include <fftw3.h>

#include <functional>
#include <numeric>
#include <stdexcept>

#include "kernels/target/fft_plan.h"

namespace quarry {

/// FFTW's own threads may change its algorithm, so ours share out the calls of one serial plan.
struct FftPlan::State {
  using Plan = std::unique_ptr<fftw_plan_s, decltype(&fftw_destroy_plan)>;

  State(const FftShape& shape, void* array)
      : data(static_cast<fftw_complex*>(array)),
        outer(shape.outer),
        inner(shape.inner),
        length(std::accumulate(shape.extents.begin(), shape.extents.end(), std::size_t{1}, std::multiplies())),
        lines_per_call(std::gcd(inner, std::size_t{16})),
        forward(make_plan(shape.extents, FFTW_FORWARD)),
        backward(make_plan(shape.extents, FFTW_BACKWARD)) {}

  [[nodiscard]] Plan make_plan(const std::vector<int>& extents, int sign) const {
    std::vector<fftw_iodim64> dimensions;
    auto stride = static_cast<std::ptrdiff_t>(length * inner);
    for (const int extent : extents) {
      stride /= extent;
      dimensions.push_back({extent, stride, stride});
    }
    const fftw_iodim64 lines{static_cast<std::ptrdiff_t>(lines_per_call), 1, 1};
    // A plan that was chosen by timing would differ from run to run.
    Plan plan(fftw_plan_guru64_dft(static_cast<int>(dimensions.size()), dimensions.data(), 1, &lines, data, data, sign,
                                   FFTW_ESTIMATE),
              fftw_destroy_plan);
    if (!plan) throw std::runtime_error("FFTW cannot plan the transform");
    return plan;
  }

  fftw_complex* data;
  std::size_t outer, inner, length, lines_per_call;
  Plan forward, backward;
};

FftPlan::FftPlan(const FftShape& shape, void* data) : state_(std::make_unique<State>(shape, data)) {}
FftPlan::~FftPlan() = default;

void FftPlan::run(FftSign sign) const {
  const State& state = *state_;
  fftw_plan plan = (sign == FftSign::forward ? state.forward : state.backward).get();
#pragma omp parallel for schedule(static)
  for (std::size_t line = 0; line < state.outer * state.inner; line += state.lines_per_call) {
    fftw_complex* first = state.data + line / state.inner * state.length * state.inner + line % state.inner;
    fftw_execute_dft(plan, first, first);
  }
}

}  // namespace quarry
