#include "kernels/solver/local_residual.h"

#include "kernels/field/stencil.h"

namespace quarry {
namespace {

/// Both are ratios of squared norms, to the sum over the 3^4 sites around a site.
constexpr double kVanishing = 1e-10;
constexpr double kRounding = 1e-28;

/// |r|^2 in the real parts, and |x|^2 in the imaginary parts.
Field site_norms(const EvenOdd& r, const EvenOdd& x) {
  Field norms(x.even.lattice(), Sites::all, 1, x.even.rhs_count());
  const auto out = view<Complex<>>(norms);
  for (const auto half : {&EvenOdd::even, &EvenOdd::odd}) {
    const auto residual = view<Complex<>>(r.*half);
    const auto solution = view<Complex<>>(x.*half);
    for_each_pack((x.*half).packs(), norms.rhs_count(), SITE_LAMBDA(unsigned pack, unsigned s) {
      out.store({site_norm2(residual, pack, s), site_norm2(solution, pack, s)}, pack, s);
    });
  }
  return norms;
}

Field sum_with_neighbours(const Field& field, int mu) {
  Field sum = Field::like(field);
  Stencil stencil(field.lattice(), Sites::all);
  const auto out = view<Complex<>>(sum);
  const auto here = view<Complex<>>(field);
  const auto ahead = stencil.read<Complex<>>(field, step(mu));
  const auto behind = stencil.read<Complex<>>(field, step(mu, -1));
  stencil.for_each_pack(
      field.rhs_count(), SITE_LAMBDA(unsigned pack, unsigned s) {
        out.store(here.load(pack, s) + ahead.load(pack, s) + behind.load(pack, s), pack, s);
      });
  return sum;
}

}  // namespace

std::vector<Numbers> norm2_of_slices(const EvenOdd& x, const RhsMask& active) {
  const Lattice& lattice = x.even.lattice();
  const int slices = lattice.extents()[kTime];
  const Sums sums(lattice, x.even.rhs_count() * slices);
  const auto total = view(sums);
  const int* times = lattice.times();
  const RhsList sources(active, x.even.rhs_count());
  for (const Field* half : {&x.even, &x.odd}) {
    const auto in = view<Complex<>>(*half);
    for_each_pack(
        half->packs(), sources.count, SITE_LAMBDA(unsigned pack, unsigned i) {
          total.add_by_label(sources.at[i] * slices, times, pack, site_norm2(in, pack, sources.at[i]));
        });
  }
  const std::vector<double> totals = sums.totals();
  std::vector<Numbers> by_source;
  for (auto first = totals.begin(); first != totals.end(); first += slices)
    by_source.emplace_back(first, first + slices);
  return by_source;
}

Field site_residuals(const EvenOdd& r, const EvenOdd& x) {
  Field norms = site_norms(r, x);
  Field around = norms.copy();
  for (int mu = 0; mu < kDirections; ++mu) around = sum_with_neighbours(around, mu);
  const auto own = view<Complex<>>(norms);
  const auto near = view<Complex<>>(around);
  for_each_pack(
      norms.packs(), norms.rhs_count(), SITE_LAMBDA(unsigned pack, unsigned s) {
        const Doubles rr = own.load(pack, s).re;
        const Doubles xx = own.load(pack, s).im + kLeastNorm2;
        const Doubles scale = near.load(pack, s).im;
        const Doubles ratio = rr < xx ? square_root(rr / xx) : splat(1);
        own.store({xx <= kVanishing * scale && rr <= kRounding * scale ? Doubles{} : ratio, Doubles{}}, pack, s);
      });
  return norms;
}

void clear_accurate_sites(EvenOdd& r, const std::vector<int>& inaccurate_slices, const Field* site_residuals,
                          double site_limit, const RhsMask& active) {
  const Lattice& lattice = r.even.lattice();
  const Buffer table = Buffer::holding(inaccurate_slices);
  const int* flags = table.as<int>();
  const int* times = lattice.times();
  const int slices = lattice.extents()[kTime];
  const auto ratios = site_residuals != nullptr ? view<Complex<>>(*site_residuals) : View<Complex<>>{};
  const RhsList sources(active, r.even.rhs_count());
  for (Field* half : {&r.even, &r.odd}) {
    const auto out = view<Complex<>>(*half);
    for_each_pack(
        half->packs(), sources.count, SITE_LAMBDA(unsigned pack, unsigned i) {
          const unsigned s = sources.at[i];
          Doubles flag{};
          UNROLL for (int lane = 0; lane < kLanes<Doubles>; ++lane) {
            set_lane(flag, lane, flags[s * slices + times[pack * kLanes<Doubles> + lane]]);
          }
          const Doubles ratio = ratios.data != nullptr ? ratios.load(pack, s).re : Doubles{};
          const Mask<Doubles> stays = flag != 0 || ratio > site_limit;
          for (unsigned c = 0; c < out.components; ++c) {
            out.store(select(stays, out.load(pack, s, c), Complex<>{}), pack, s, c);
          }
        });
  }
}

}  // namespace quarry
