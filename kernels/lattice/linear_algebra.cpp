#include "kernels/lattice/linear_algebra.h"

#include <algorithm>
#include <stdexcept>

#include "kernels/lattice/kernel.h"

namespace quarry {
namespace {

/// Travels with a launch, so that no copy has to be waited for.
struct Factors {
  explicit Factors(const Numbers& numbers) {
    if (numbers.size() > kMostSources) throw std::length_error("too many sources in one field");
    std::copy(numbers.begin(), numbers.end(), at);
  }

  SITE Doubles operator[](unsigned source) const { return splat(at[source]); }

  double at[kMostSources]{};
};

}  // namespace

Numbers norm2(const Field& x) { return real_dot(x, x); }

Numbers real_dot(const Field& x, const Field& y) {
  const Sums sums(x.lattice(), x.depth());
  const auto total = view(sums);
  const auto left = view<Complex<>>(x);
  const auto right = view<Complex<>>(y);
  for_each_pack(
      x.packs(), x.depth(), SITE_LAMBDA(unsigned pack, unsigned s) {
        Doubles sum{};
        for (unsigned c = 0; c < left.components; ++c)
          sum = add_real_dot(sum, left.load(pack, s, c), right.load(pack, s, c));
        total.add(s, sum);
      });
  return sums.totals();
}

Numbers axpy_norm2(Field& y, const Numbers& a, const Field& x) {
  const Sums sums(y.lattice(), y.depth());
  const auto total = view(sums);
  const auto in = view<Complex<>>(x);
  const auto out = view<Complex<>>(y);
  const Factors factors(a);
  for_each_pack(
      y.packs(), y.depth(), SITE_LAMBDA(unsigned pack, unsigned s) {
        Doubles sum{};
        for (unsigned c = 0; c < out.components; ++c) {
          const Complex<> value = fused(factors[s], in.load(pack, s, c), out.load(pack, s, c));
          out.store(value, pack, s, c);
          sum = add_real_dot(sum, value, value);
        }
        total.add(s, sum);
      });
  return sums.totals();
}

void axpby(Field& y, double a, const Field& x, double b) {
  const auto in = view<Complex<>>(x);
  const auto out = view<Complex<>>(y);
  for_each_pack(
      y.packs(), y.depth(), SITE_LAMBDA(unsigned pack, unsigned s) {
        for (unsigned c = 0; c < out.components; ++c) {
          out.store(fused(splat(a), in.load(pack, s, c), splat(b) * out.load(pack, s, c)), pack, s, c);
        }
      });
}

void advance(Field& x, Field& p, const Field& r, const Numbers& alpha, const Numbers& beta) {
  const auto solution = view<Complex<>>(x);
  const auto direction = view<Complex<>>(p);
  const auto residual = view<Complex<>>(r);
  const Factors alphas(alpha);
  const Factors betas(beta);
  for_each_pack(
      x.packs(), x.depth(), SITE_LAMBDA(unsigned pack, unsigned s) {
        for (unsigned c = 0; c < solution.components; ++c) {
          const Complex<> old = direction.load(pack, s, c);
          const Complex<> next = fused(betas[s], old, residual.load(pack, s, c));
          solution.store(fused(alphas[s], old, solution.load(pack, s, c)), pack, s, c);
          direction.store(next, pack, s, c);
        }
      });
}

std::vector<double> norm2_by_time(const Field& x) {
  return norm2_by_label(x, x.lattice().times(), x.lattice().extents()[kTime]);
}

std::vector<double> norm2_by_label(const Field& x, const int* labels, int count) {
  const Sums sums(x.lattice(), count);
  const auto total = view(sums);

  const auto in = view<Complex<>>(x);
  for_each_pack(
      x.packs(), x.depth(), SITE_LAMBDA(unsigned pack, unsigned s) {
        Doubles sum{};
        for (unsigned c = 0; c < in.components; ++c) sum = add_real_dot(sum, in.load(pack, s, c), in.load(pack, s, c));
        total.add_by_label(0, labels, pack, sum);
      });
  return sums.totals();
}

}  // namespace quarry
