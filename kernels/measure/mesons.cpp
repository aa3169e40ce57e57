#include "kernels/measure/mesons.h"

#include <algorithm>

#include "kernels/lattice/kernel.h"
#include "kernels/target/elementary.h"

namespace quarry {
namespace {

Field site_overlaps(const Field& a, const Field& b) {
  Field overlap(a.lattice(), Sites::all, 1);
  const auto out = view<Complex<>>(overlap);
  const auto right = view<Complex<>>(a);
  const auto left = view<Complex<>>(b);
  for_each_pack(
      a.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        Complex<> sum{};
        for (unsigned s = 0; s < right.depth; ++s) {
          for (unsigned c = 0; c < right.components; ++c) {
            sum = fused(conj(left.load(pack, s, c)), right.load(pack, s, c), sum);
          }
        }
        out.store(sum, pack);
      });
  return overlap;
}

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

std::vector<double> sum_by_time(const Field& overlap, const Coordinate& origin, MesonChannel channel,
                                const Momentum& momentum) {
  const Lattice& lattice = overlap.lattice();
  const Sums sums(lattice, lattice.extents()[kTime]);
  const auto total = view(sums);
  const auto in = view<Complex<>>(overlap);
  const auto sites = view(lattice);
  const int* times = lattice.times();
  for_each_pack(
      overlap.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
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
  return sums.totals();
}

}  // namespace

Meson::Meson(const Propagator& a, const Propagator& b) : overlap_(site_overlaps(a.x, b.x)), position_(a.position) {}

std::vector<double> Meson::correlator(MesonChannel channel, const Momentum& momentum) const {
  std::vector<double> slices = sum_by_time(overlap_, position_, channel, momentum);
  std::ranges::rotate(slices, slices.begin() + position_[kTime]);
  return slices;
}

}  // namespace quarry
