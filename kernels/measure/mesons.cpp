#include "kernels/measure/mesons.h"

#include "kernels/device/elementary.h"
#include "kernels/field/kernel.h"

namespace quarry {
namespace {

SITE Doubles channel_sign(MesonChannel channel, const Doubles (&signs)[3]) {
  switch (channel) {
    case MesonChannel::pion:
      return splat(1);
    case MesonChannel::pion_05:
      return signs[0] * signs[1] * signs[2];
    case MesonChannel::rho:
      return (signs[0] + signs[1] + signs[2]) / 3;
    default:
      return (signs[1] * signs[2] + signs[2] * signs[0] + signs[0] * signs[1]) / 3;
  }
}

}  // namespace

Field site_overlaps(const Field& a, const Field& b, const SpinMatrix& left, const SpinMatrix& right) {
  const unsigned n = a.colours();
  Field overlap(a.shape().of(SiteType::numbers(1)));
  const auto out = view<Complex<>>(overlap);
  const auto first = view<Complex<>>(a);
  const auto second = view<Complex<>>(b);
  for_each_pack(
      a.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        Complex<> sum{};
        for (unsigned s = 0; s < first.rhs_count; ++s) {
          for (unsigned c = 0; c < first.components; ++c) {
            const Complex<> turned =
                times_i(left.power[c / n] + 4 - right.power[s / n],
                        first.load(pack, right.column[s / n] * n + s % n, left.column[c / n] * n + c % n));
            sum = fused(conj(second.load(pack, s, c)), turned, sum);
          }
        }
        out.store(sum, pack);
      });
  return overlap;
}

std::vector<double> sum_by_time(const Field& density, const Coordinate& origin, const Momentum& momentum,
                                MesonChannel channel) {
  const Lattice& lattice = density.lattice();
  const Sums sums(density, lattice.extents()[kTime]);
  const auto total = view(sums);
  const auto in = view<Complex<>>(density);
  const auto sites = view_sites(density);
  const int* times = density.tables().times();
  for_each_pack(
      density.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        Doubles turns{};
        Doubles signs[3];
        UNROLL for (int i = 0; i < 3; ++i) {
          const Doubles distance = sites.coordinate(pack, i) - static_cast<double>(origin[i]);
          turns += distance * static_cast<double>(momentum[i]) / static_cast<double>(sites.extents[i]);
          signs[i] = alternating_sign(distance);
        }
        const Doubles moving = add_real_dot(Doubles{}, unit_phase(turns), in.load(pack));
        total.add_by_label(0, times, pack, channel_sign(channel, signs) * moving);
      });
  return from_source(sums.totals(), origin);
}

Meson::Meson(const Propagator& a, const Propagator& b, unsigned gamma)
    : overlap_(site_overlaps(a.x, b.x, gamma_product(kGamma5) * gamma_product(gamma),
                             gamma_product(kGamma5) * gamma_product(gamma))),
      position_(a.position) {}

std::vector<double> Meson::correlator(MesonChannel channel, const Momentum& momentum) const {
  return sum_by_time(overlap_, position_, momentum, channel);
}

}  // namespace quarry
