#include "kernels/solver/local_residual.h"

#include "kernels/field/stencil.h"

namespace quarry {
namespace {

/// Both are ratios of squared norms, to the sum over the 3^4 sites around a site.
constexpr double kVanishing = 1e-10;
constexpr double kRounding = 1e-28;

/// |r|^2 in the real parts, and |x|^2 in the imaginary parts.
Field site_norms(const Field& r, const Field& x) {
  Field norms(x.shape().of(SiteType::numbers(1)), x.rhs_count());
  const auto out = view<Complex<>>(norms);
  const auto residual = view<Complex<>>(r);
  const auto solution = view<Complex<>>(x);
  for_each_pack(
      x.packs(), x.rhs_count(), SITE_LAMBDA(unsigned pack, unsigned s) {
        out.store({site_norm2(residual, pack, s), site_norm2(solution, pack, s)}, pack, s);
      });
  return norms;
}

Field sum_with_neighbours(const Field& field, int mu) {
  Field sum = Field::like(field);
  Stencil stencil(field);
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

std::vector<Numbers> norm2_of_slices(const Field& x, const RhsMask& active) {
  const int slices = x.lattice().extents()[kTime];
  const Sums sums(x, x.rhs_count() * slices);
  const auto total = view(sums);
  const int* times = x.tables().times();
  const RhsList list(active, x.rhs_count());
  const auto in = view<Complex<>>(x);
  for_each_pack(
      x.packs(), list.count, SITE_LAMBDA(unsigned pack, unsigned i) {
        total.add_by_label(list.at[i] * slices, times, pack, site_norm2(in, pack, list.at[i]));
      });
  const std::vector<double> totals = sums.totals();
  std::vector<Numbers> by_rhs;
  for (auto first = totals.begin(); first != totals.end(); first += slices) by_rhs.emplace_back(first, first + slices);
  return by_rhs;
}

Field site_residuals(const Field& r, const Field& x) {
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

void clear_accurate_sites(Field& r, const std::vector<int>& inaccurate_slices, const Field* site_residuals,
                          double site_limit, const RhsMask& active) {
  const Buffer table = Buffer::holding(inaccurate_slices);
  const int* flags = table.as<int>();
  const int* times = r.tables().times();
  const int slices = r.lattice().extents()[kTime];
  const auto ratios = site_residuals != nullptr ? view<Complex<>>(*site_residuals) : View<Complex<>>{};
  const RhsList list(active, r.rhs_count());
  const auto out = view<Complex<>>(r);
  for_each_pack(
      r.packs(), list.count, SITE_LAMBDA(unsigned pack, unsigned i) {
        const unsigned s = list.at[i];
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

}  // namespace quarry
