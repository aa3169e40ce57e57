#include "kernels/dirac/outer_product.h"

#include "kernels/dirac/link_signs.h"
#include "kernels/dirac/spin.h"
#include "kernels/gauge/links_view.h"

namespace quarry {
namespace {

/// Each call of this kernel handles one pack in one direction.
template <int N>
class OuterKernel {
 public:
  /// `gamma_sign` is 0 for staggered quarks.
  OuterKernel(Stencil& stencil, LinkGradient& gradient, const OuterProduct& product, int distance, int gamma_sign)
      : here_(view<Vector>(product.here)),
        ahead_(stencil.read_all<Vector>(product.ahead,
                                        {step(0, distance), step(1, distance), step(2, distance), step(3, distance)})),
        sites_(view_sites(product.here)),
        weights_(product.weights),
        factor_(product.factor),
        boundary_(product.boundary),
        distance_(distance),
        gamma_sign_(gamma_sign) {
    for (int mu = 0; mu < kDirections; ++mu) {
      out_[mu] = view<Matrix<N>>(gradient[mu].field());
      gammas_[mu] = gamma_matrix(mu);
    }
  }

  SITE void operator()(unsigned pack, unsigned mu) const {
    const Neighbour next = ahead_.find(pack, mu);
    const View<Vector> home = ahead_.home_of(next);
    // b† (1 ± gamma) a is the product of the two upper spins of (1 ± gamma) a and of (1 ± gamma) b.
    const unsigned rows = gamma_sign_ == 0 ? 1 : here_.components / (2 * N);
    Matrix<N> sum{};
    for (unsigned s = 0; s < here_.rhs_count; ++s) {
      for (unsigned row = 0; row < rows; ++row) {
        const Vector a = projected(here_, pack, s, row, mu);
        const Vector b = flipped<N>(projected(home, next.pack, s, row, mu), next.flip);
        UNROLL for (int i = 0; i < N; ++i) {
          const Complex<> left = splat(weights_.at[s]) * a.at[i];
          UNROLL for (int j = 0; j < N; ++j) sum(i, j) = fused(left, conj(b.at[j]), sum(i, j));
        }
      }
    }
    Doubles factor = gamma_sign_ == 0 ? factor_ * staggered_phase(sites_, pack, mu) : splat(factor_);
    if (boundary_[mu] != 1)
      factor *= edge_sign(sites_.coordinate(pack, mu) + distance_, sites_.extents[mu], boundary_[mu]);
    Matrix<N> total = out_[mu].load(pack);
    add_scaled(total, factor, sum);
    out_[mu].store(total, pack);
  }

 private:
  using Vector = ColourVector<N>;

  SITE Vector projected(const View<Vector>& field, unsigned pack, unsigned s, unsigned row, unsigned mu) const {
    const unsigned first = row / 2 * kSpins;
    Vector upper = field.load(pack, s, first + row % 2);
    if (gamma_sign_ == 0) return upper;
    const Vector& lower = field.load(pack, s, first + gammas_[mu].column[row % 2]);
    const int power = gammas_[mu].power[row % 2] + 1 - gamma_sign_;
    UNROLL for (int c = 0; c < N; ++c) upper.at[c] = upper.at[c] + times_i(power, lower.at[c]);
    return upper;
  }

  View<Vector> here_;
  Shifted<Vector> ahead_;
  ByDirection<View<Matrix<N>>> out_{};
  ByDirection<SpinMatrix> gammas_{};
  SitesView sites_;
  Scalars weights_;
  double factor_;
  Coordinate boundary_;
  double distance_;
  int gamma_sign_;
};

void run_outer_kernel(LinkGradient& gradient, const OuterProduct& product, int distance, int gamma_sign) {
  with_quark_colours(product.here.colours(), [&](auto n) {
    Stencil stencil(product.here);
    stencil.for_each_pack<n <= 3 ? 4 : 2>(kDirections,
                                          OuterKernel<n>(stencil, gradient, product, distance, gamma_sign));
  });
}

}  // namespace

void add_outer_products(LinkGradient& gradient, const OuterProduct& product, int distance) {
  run_outer_kernel(gradient, product, distance, 0);
}

void add_spin_outer_products(LinkGradient& gradient, const OuterProduct& product, int sign) {
  run_outer_kernel(gradient, product, 1, sign);
}

}  // namespace quarry
