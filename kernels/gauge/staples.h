// The six paths x -> x ± nu -> x ± nu + mu -> x + mu around a link, for links that are in SU(N).
#pragma once

#include "kernels/gauge/group.h"
#include "kernels/gauge/links_view.h"

namespace quarry {

template <int N>
class Staples {
 public:
  Staples(Stencil& stencil, const GaugeField& u, int mu) {
    for (int i = 0; i < kDirections - 1; ++i) {
      const int nu = i < mu ? i : i + 1;
      const auto read = [&](int direction, const Coordinate& offset) {
        return stencil.read<Matrix<N>>(u[direction], offset);
      };
      planes_[i] = {view<Matrix<N>>(u[nu]), read(mu, step(nu)),     read(nu, step(mu)),
                    read(nu, step(nu, -1)), read(mu, step(nu, -1)), read(nu, step(nu, -1, step(mu)))};
    }
  }

  SITE Matrix<N> sum(unsigned pack) const {
    Matrix<N> total{};
    ROLLED for (const Plane& plane : planes_) {
      total += path(plane.up.template load<kRead>(pack), link(plane.above, pack), adjoint(link(plane.up_ahead, pack)));
      total += path(adjoint(link(plane.down, pack)), link(plane.below, pack), link(plane.down_ahead, pack));
    }
    return total;
  }

 private:
  /// For N <= 3, rebuilding the last row of a link or a product is cheaper than reading or multiplying it.
  static constexpr int kRows = N <= 3 ? N - 1 : N;
  static constexpr int kRead = kRows * N;

  struct Plane {
    View<Matrix<N>> up;
    Shifted<Matrix<N>> above, up_ahead, down, below, down_ahead;
  };

  SITE static Matrix<N> link(const Shifted<Matrix<N>>& links, unsigned pack) {
    Matrix<N> m = links.template load<kRead>(pack);
    if constexpr (kRows < N) rebuild_last_row(m);
    return m;
  }

  template <class A, class B, class C>
  SITE static Matrix<N> path(const A& a, const B& b, const C& c) {
    Matrix<N> m = first_rows_of_product<kRows>(first_rows_of_product<kRows>(a, b), c);
    if constexpr (kRows < N) rebuild_last_row(m);
    return m;
  }

  Plane planes_[kDirections - 1];
};

}  // namespace quarry
