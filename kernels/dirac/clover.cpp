#include "kernels/dirac/clover.h"

#include "kernels/device/elementary.h"
#include "kernels/dirac/epilogue_view.h"
#include "kernels/dirac/spin.h"
#include "kernels/gauge/colours.h"

namespace quarry {
namespace {

/// blocks += factor sigma (Q - Q†)
void add_plane(Field& blocks, const SpinMatrix& sigma, double factor, const Field& leaves) {
  const int n = blocks.colours();
  const auto out = view<Complex<>>(blocks);
  const auto q = view<Complex<>>(leaves);
  for_each_pack(
      blocks.packs(), kSpins, SITE_LAMBDA(unsigned pack, unsigned spin) {
        for (int a = 0; a < n; ++a) {
          for (int b = 0; b < n; ++b) {
            const Complex<> strength = q.load(pack, 0, a * n + b) - conj(q.load(pack, 0, b * n + a));
            const unsigned entry = (spin * n + a) * 2 * n + sigma.column[spin] % 2 * n + b;
            out.store(fused(splat(factor), times_i(sigma.power[spin], strength), out.load(pack, 0, entry)), pack, 0,
                      entry);
          }
        }
      });
}

/// The adjoint of add_plane.
void pull_back_plane(Field& leaves, const SpinMatrix& sigma, double factor, const Field& blocks) {
  const int n = blocks.colours();
  const auto in = view<Complex<>>(blocks);
  const auto q = view<Complex<>>(leaves);
  for_each_pack(
      blocks.packs(), n * n, SITE_LAMBDA(unsigned pack, unsigned entry) {
        const auto traced = [&](int a, int b) {
          Complex<> sum{};
          for (int spin = 0; spin < kSpins; ++spin) {
            sum = sum + times_i(4 - sigma.power[spin],
                                in.load(pack, 0, (spin * n + a) * 2 * n + sigma.column[spin] % 2 * n + b));
          }
          return sum;
        };
        q.store(splat(factor) * (traced(entry / n, entry % n) - conj(traced(entry % n, entry / n))), pack, 0, entry);
      });
}

template <int N, class P>
void multiply_by_blocks(const Field& blocks, Field& out, const Field& in, const Epilogue& epilogue) {
  const auto matrices = view<Matrix<2 * N, P>>(blocks);
  const auto x = view<ColourVector<2 * N, P>>(in);
  const EpilogueView<2 * N, P> result(out, epilogue);
  for_each_pack(
      in.packs(), 2 * result.rhs_list.count, SITE_LAMBDA(unsigned pack, unsigned item) {
        const unsigned rhs = result.rhs_list.at[item / 2];
        ColourVector<2 * N, P> sum{};
        add_product(sum, matrices.load(pack, 0, item % 2), x.load(pack, rhs, item % 2));
        result.add_norm(rhs, result.store(sum, pack, rhs, item % 2));
      });
}

}  // namespace

Field clover_term(const GaugeField& u, double csw) {
  Field blocks = Field::zero(u[0].shape().of(SiteType::clover(u.colours())));
  Field leaves = Field::like(u[0]);
  for (int mu = 0; mu < kDirections; ++mu) {
    for (int nu = mu + 1; nu < kDirections; ++nu) {
      sum_paths(leaves, clover_leaves(u, mu, nu));
      add_plane(blocks, gamma_matrix(mu) * gamma_matrix(nu), -csw / 16, leaves);
    }
  }
  return blocks;
}

void pull_back_clover(const Field& of_blocks, const GaugeField& u, double csw, LinkGradient& gradient) {
  Field of_leaves = Field::like(u[0]);
  for (int mu = 0; mu < kDirections; ++mu) {
    for (int nu = mu + 1; nu < kDirections; ++nu) {
      pull_back_plane(of_leaves, gamma_matrix(mu) * gamma_matrix(nu), -csw / 16, of_blocks);
      add_gradient_through({{nullptr, clover_leaves(u, mu, nu)}}, of_leaves, u, gradient);
    }
  }
}

void add_block_products(Field& blocks, double weight, const Field& left, const Field& right) {
  const auto out = view<Complex<>>(blocks);
  const auto a = view<Complex<>>(left);
  const auto b = view<Complex<>>(right);
  const unsigned size = left.components() / 2;
  for_each_pack(
      left.packs(), 2 * size, SITE_LAMBDA(unsigned pack, unsigned row) {
        const Complex<> factor = splat(weight) * a.load(pack, 0, row);
        for (unsigned j = 0; j < size; ++j) {
          const Complex<> sum =
              fused(factor, conj(b.load(pack, 0, row / size * size + j)), out.load(pack, 0, row * size + j));
          out.store(sum, pack, 0, row * size + j);
        }
      });
}

/// It uses Gauss-Jordan elimination without pivoting. A small pivot loses digits, but the solver checks its true
/// residual and iterates until they are recovered.
Field inverse_blocks(const Field& blocks, double diagonal, const Sums* log_determinant) {
  const SumsView total = log_determinant != nullptr ? view(*log_determinant) : SumsView{};
  Field inverse = blocks.copy();
  const auto numbers = view<Complex<>>(inverse);
  const int size = 2 * blocks.colours();
  for_each_pack(
      inverse.packs(), 2, SITE_LAMBDA(unsigned pack, unsigned block) {
        const auto at = [&](int i, int j) -> Complex<>& {
          return *numbers.address(pack, 0, (block * size + i) * size + j);
        };
        for (int k = 0; k < size; ++k) at(k, k).re += diagonal;
        for (int k = 0; k < size; ++k) {
          if (total.accumulators != nullptr) total.add(0, logarithm(at(k, k).re * at(k, k).re) / 2);
          const Doubles factor = 1 / at(k, k).re;
          at(k, k) = Complex<>{splat(1), Doubles{}};
          for (int j = 0; j < size; ++j) at(k, j) = factor * at(k, j);
          for (int i = 0; i < size; ++i) {
            if (i == k) continue;
            const Complex<> multiple = -at(i, k);
            at(i, k) = Complex<>{Doubles{}, Doubles{}};
            for (int j = 0; j < size; ++j) at(i, j) = fused(multiple, at(k, j), at(i, j));
          }
        }
      });
  return inverse;
}

void apply_blocks(const Field& blocks, Field& out, const Field& in, const Epilogue& epilogue) {
  with_colours_and_pack<2, 4>(in, [&]<class P>(auto n, P) { multiply_by_blocks<n, P>(blocks, out, in, epilogue); });
}

}  // namespace quarry
