#include "kernels/fermion/staggered.h"

#include "kernels/gauge/links_view.h"

namespace quarry {
namespace {

constexpr int kHops = StaggeredHop::kHops;

SITE Doubles alternating_sign(Doubles integer) {
  return (same_bits_as<Words>(integer + 0x1p52) & 1) != 0 ? splat(-1) : splat(1);
}

/// Hop 2 mu goes forward and hop 2 mu + 1 back.
template <int N>
void fold_links(Field& folded, const GaugeField& u, int mu, double boundary) {
  Stencil stencil(u.lattice(), Sites::all);
  const auto here = view<Matrix<N>>(u[mu]);
  const auto behind = stencil.read<Matrix<N>>(u[mu], step(mu, -1));
  const auto out = view<Matrix<N>>(folded);
  const auto sites = view(u.lattice());
  stencil.for_each_pack(
      1, SITE_LAMBDA(unsigned pack, unsigned) {
        Doubles earlier{};
        for (int nu = kTime; nu != mu; nu = (nu + 1) % kDirections) earlier += sites.coordinate(pack, nu);
        const Doubles eta = alternating_sign(earlier);
        const Doubles x = sites.coordinate(pack, mu);
        out.store(scaled(x == sites.extents[mu] - 1.0 ? boundary * eta : eta, here.load(pack)), pack, 0, 2 * mu);
        out.store(scaled(x == 0.0 ? -boundary * eta : -eta, adjoint(behind.load(pack))), pack, 0, 2 * mu + 1);
      });
}

/// What is done with D in; a branch is cheap beside eight links.
struct Ending {
  const Field* x = nullptr;
  double a = 0, b = 1;
  const Sums* dot = nullptr;
};

template <int N>
void hop(Field& result, const Field& folded, const Field& in, const Ending& ending) {
  Stencil stencil(result.lattice(), result.sites());
  std::array<Shifted<ColourVector<N>>, kHops> neighbours;
  for (int h = 0; h < kHops; ++h) neighbours[h] = stencil.read<ColourVector<N>>(in, step(h / 2, h % 2 == 0 ? 1 : -1));
  const auto links = view<Matrix<N>>(folded);
  const auto out = view<ColourVector<N>>(result);
  const auto x = ending.x != nullptr ? view<ColourVector<N>>(*ending.x) : View<ColourVector<N>>{};
  const auto dot = ending.dot != nullptr ? view(*ending.dot) : SumsView{};
  const double a = ending.a;
  const double b = ending.b;

  stencil.for_each_pack<4>(
      result.depth(), SITE_LAMBDA(unsigned pack, unsigned s) {
        ColourVector<N> sum{};
        UNROLL for (int h = 0; h < kHops; ++h) add_product(sum, links.load(pack, 0, h), neighbours[h].load(pack, s));
        if (x.data != nullptr) {
          const ColourVector<N> here = x.load(pack, s);
          Doubles overlap{};
          UNROLL for (int c = 0; c < N; ++c) {
            sum.at[c] = fused(splat(a), here.at[c], splat(b) * sum.at[c]);
            overlap = add_real_dot(overlap, here.at[c], sum.at[c]);
          }
          if (dot.accumulators != nullptr) dot.add(s, overlap);
        }
        out.store(sum, pack, s);
      });
}

}  // namespace

StaggeredHop::StaggeredHop(const GaugeField& u, const Coordinate& boundary)
    : colours_(u.colours()), links_(u.lattice(), Sites::all, kHops * colours_ * colours_) {
  for (int mu = 0; mu < kDirections; ++mu) {
    with_quark_colours(colours_, [&](auto n) { fold_links<n>(links_, u, mu, boundary[mu]); });
  }
}

void StaggeredHop::apply(Field& out, const Field& in) const {
  with_quark_colours(colours_, [&](auto n) { hop<n>(out, links_, in, {}); });
}

void StaggeredHop::apply_axpby(Field& out, double a, const Field& x, double b, const Field& in) const {
  with_quark_colours(colours_, [&](auto n) { hop<n>(out, links_, in, {&x, a, b}); });
}

Numbers StaggeredHop::apply_axpby_dot(Field& out, double a, const Field& x, double b, const Field& in) const {
  const Sums dot(out.lattice(), out.depth());
  with_quark_colours(colours_, [&](auto n) { hop<n>(out, links_, in, {&x, a, b, &dot}); });
  return dot.totals();
}

}  // namespace quarry
