#include "kernels/measure/condensate.h"

#include <algorithm>

#include "kernels/measure/propagator.h"

namespace quarry {

Condensate measure_condensate(StaggeredOperator& d, double mass, int vectors, std::uint64_t key,
                              const SolverSettings& solver, const Pulse& pulse) {
  double sum = 0;
  double pairs = 0;
  double iterations = 0;
  double residual = 0;
  for (int first = 0; first < vectors; first += kVectorsAtOnce) {
    EvenOdd noise = EvenOdd::of(d.exact(), std::min(kVectorsAtOnce, vectors - first));
    for (Field* half : {&noise.even, &noise.odd}) {
      fill_z2_noise(*half, {key, Purpose::volume_source, static_cast<std::uint32_t>(first)});
    }
    const StaggeredSolution solution = solve_staggered(d, {mass}, noise, solver, pulse);
    for (const double overlap : real_dot(noise, solution.x.front())) {
      const double estimate = overlap / d.exact().lattice().volume();
      pairs += estimate * sum;
      sum += estimate;
    }
    for (const int count : solution.iterations) iterations += count;
    residual = std::max(residual, solution.residual);
  }
  const double n = vectors;
  return {sum / n, vectors > 1 ? std::optional(2 * pairs / (n * (n - 1))) : std::nullopt, iterations / n, residual};
}

}  // namespace quarry
