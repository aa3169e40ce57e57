#include "kernels/field/basis.h"

#include "kernels/field/kernel.h"

namespace quarry {
namespace {

/// A pass reads at most this many fields, because a CPU can prefetch only so many streams from memory at once.
constexpr unsigned kFieldsPerPass = 16;

struct Fields {
  Fields(std::span<const Field> basis, std::size_t first)
      : count(std::min<std::size_t>(kFieldsPerPass, basis.size() - first)) {
    for (unsigned i = 0; i < count; ++i) at[i] = view<Complex<>>(basis[first + i]);
  }

  View<Complex<>> at[kFieldsPerPass]{};
  unsigned count;
};

}  // namespace

Coefficients project(std::span<const Field> basis, const Field& x, int rhs) {
  if (basis.empty()) return {};
  const Sums sums(x, static_cast<int>(2 * basis.size()));
  const auto total = view(sums);
  const auto in = view<Complex<>>(x);
  for (unsigned first = 0; first < basis.size(); first += kFieldsPerPass) {
    const Fields fields(basis, first);
    for_each_pack(
        x.packs(), fields.count, SITE_LAMBDA(unsigned pack, unsigned i) {
          Complex<> sum{};
          for (unsigned c = 0; c < in.components; ++c) {
            sum = fused(conj(fields.at[i].load(pack, 0, c)), in.load(pack, rhs, c), sum);
          }
          total.add(2 * (first + i), sum.re);
          total.add(2 * (first + i) + 1, sum.im);
        });
  }
  const std::vector<double> parts = sums.totals();
  Coefficients overlaps(basis.size());
  for (std::size_t i = 0; i < overlaps.size(); ++i) overlaps[i] = {parts[2 * i], parts[2 * i + 1]};
  return overlaps;
}

void add_combination(Field& x, std::span<const Field> basis, const Coefficients& coefficients, int rhs) {
  const auto out = view<Complex<>>(x);
  for (unsigned first = 0; first < basis.size(); first += kFieldsPerPass) {
    const Fields fields(basis, first);
    std::array<Number<double>, kFieldsPerPass> factors{};
    for (unsigned i = 0; i < fields.count; ++i) {
      factors[i] = {coefficients[first + i].real(), coefficients[first + i].imag()};
    }
    for_each_pack(
        x.packs(), out.components, SITE_LAMBDA(unsigned pack, unsigned c) {
          Complex<> sum = out.load(pack, rhs, c);
          for (unsigned i = 0; i < fields.count; ++i) {
            sum = fused(Complex<>{splat(factors[i].re), splat(factors[i].im)}, fields.at[i].load(pack, 0, c), sum);
          }
          out.store(sum, pack, rhs, c);
        });
  }
}

}  // namespace quarry
