#include "kernels/measure/propagator.h"

#include <numeric>

namespace quarry {
namespace {

template <class T>
double sum_of(const std::vector<T>& terms) {
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

}  // namespace

PropagatorReport measure_propagator(const GaugeField& u, double mass, const Coordinate& boundary,
                                    const QuarkSource& source, const Stop& stop, const Pulse& pulse) {
  const StaggeredHop hop(u, boundary);
  EvenOdd b{hop.quark_field(Sites::even, u.colours()), hop.quark_field(Sites::odd, u.colours())};
  fill_source(b.even, source);
  fill_source(b.odd, source);
  const StaggeredSolution solution = solve_staggered(hop, mass, b, stop, pulse);

  const std::vector<double> even = norm2_by_time(solution.x.even);
  const std::vector<double> odd = norm2_by_time(solution.x.odd);
  std::vector<double> pion(even.size());
  for (std::size_t t = 0; t < pion.size(); ++t) {
    const std::size_t slice = (source.position[kTime] + t) % pion.size();
    pion[t] = even[slice] + odd[slice];
  }
  return {.pion = pion,
          .trace = sum_of(real_dot(b.even, solution.x.even)) + sum_of(real_dot(b.odd, solution.x.odd)),
          .iterations = sum_of(solution.iterations) / u.colours(),
          .residual = solution.residual};
}

}  // namespace quarry
