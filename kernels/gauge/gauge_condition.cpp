#include "kernels/gauge/gauge_condition.h"

#include "kernels/gauge/colours.h"
#include "kernels/gauge/group.h"
#include "kernels/gauge/links_view.h"

namespace quarry {
namespace {

enum Sum { kFunctional, kTheta, kSums };

template <int N>
void add_gradient(Field& delta, const GaugeField& u, const Sums& sums) {
  Stencil stencil(u.lattice(), Sites::all);
  const auto links = view_links<N>(u);
  ByDirection<Shifted<Matrix<N>>> behind;
  for (int mu = 0; mu < kDirections; ++mu) behind[mu] = stencil.read<Matrix<N>>(u[mu], step(mu, -1));
  const auto out = view<Algebra<N>>(delta);
  const auto total = view(sums);
  stencil.for_each_pack(
      1, SITE_LAMBDA(unsigned pack, unsigned) {
        Matrix<N> divergence{};
        Pack traces{};
        ROLLED for (int mu = 0; mu < kDirections; ++mu) {
          const Matrix<N>& link = links[mu].load(pack);
          divergence += behind[mu].load(pack);
          divergence -= link;
          traces += trace(link).re;
        }
        const Matrix<N> gradient = scaled(splat(2), traceless_antihermitian(divergence));
        out.store(Algebra<N>::from(gradient), pack);
        total.add(kFunctional, traces);
        total.add(kTheta, trace_with_adjoint(gradient, gradient).re);
      });
}

template <int N>
void exponentiate_each(Field& g, double factor, const Field& generator) {
  const auto in = view<Algebra<N>>(generator);
  const auto out = view<Matrix<N>>(g);
  for_each_pack(
      g.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        Matrix<N> m = scaled(splat(factor), in.load(pack).matrix());
        UNROLL for (int i = 0; i < N; ++i) m(i, i).re = splat(1);
        reunitarise(m);
        out.store(m, pack);
      });
}

}  // namespace

Field algebra_field(const GaugeField& u) { return {u.lattice(), Sites::all, u.colours() * u.colours() / 2}; }

GaugeCondition landau_gradient(Field& delta, const GaugeField& u) {
  const Sums sums(u.lattice(), kSums);
  with_colours(u.colours(), [&](auto n) { add_gradient<n>(delta, u, sums); });
  const std::vector<double> totals = sums.totals();
  const double terms = u.colours() * u.lattice().volume();
  return {totals[kFunctional] / (kDirections * terms), totals[kTheta] / terms};
}

void exponentiate(Field& g, double factor, const Field& generator, int colours) {
  with_colours(colours, [&](auto n) { exponentiate_each<n>(g, factor, generator); });
}

}  // namespace quarry
