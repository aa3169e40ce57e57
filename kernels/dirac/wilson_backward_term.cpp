#include "kernels/dirac/dslash_links_view.h"
#include "kernels/dirac/spin.h"
#include "kernels/dirac/wilson_dslash.h"

namespace quarry {
namespace {

template <int N>
void apply_backward_term(const DslashLinks& links, int mu, double factor, Field& out, const Field& in) {
  using Vector = ColourVector<N, Floats>;
  Stencil stencil(out);
  const auto behind = stencil.read<Vector>(in, step(mu, -1));
  const DslashLinksView<N, LinkStorage::float32> pairs(links);
  const auto to = view<Vector>(out);
  const SpinMatrix gamma = gamma_matrix(mu);
  stencil.for_each_pack(
      2 * out.rhs_count(), SITE_LAMBDA(unsigned pack, unsigned item) {
        const unsigned rhs = item / 2;
        const unsigned upper = item % 2;
        const Neighbour from = behind.find(pack);
        const auto spin = [&](unsigned which) {
          return flipped<N>(behind.home_of(from).load(from.pack, rhs, which), from.flip);
        };
        Vector half = spin(upper);
        const Vector lower = spin(gamma.column[upper]);
        UNROLL for (int c = 0; c < N; ++c) {
          half.at[c] = splat<Floats>(-factor) * (half.at[c] + times_i(gamma.power[upper], lower.at[c]));
        }
        Vector moved{};
        pairs.template with_links<kWholeLink>(pack, mu, [&](const Matrix<N, Floats>&, const Matrix<N, Floats>& back) {
          subtract_adjoint_product(moved, back, half, [](int) {});
        });
        to.store(moved, pack, rhs, upper);
        UNROLL for (Complex<Floats>& z : moved.at) z = times_i(4 - gamma.power[upper], z);
        to.store(moved, pack, rhs, gamma.column[upper]);
      });
}

}  // namespace

void wilson_backward_term(const DslashLinks& links, int mu, double factor, Field& out, const Field& in) {
  with_quark_colours(links.colours(), [&](auto n) { apply_backward_term<n>(links, mu, factor, out, in); });
}

}  // namespace quarry
