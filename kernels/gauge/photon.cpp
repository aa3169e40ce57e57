#include "kernels/gauge/photon.h"

#include "kernels/field/fft.h"
#include "kernels/field/kernel.h"
#include "kernels/field/linear_algebra.h"
#include "kernels/field/random.h"

namespace quarry {

Field draw_photon(const Lattice& lattice, std::uint64_t key) {
  Field photon = photon_field(lattice);
  const auto out = view<Complex<>>(photon);
  const auto sites = view_sites(photon);
  for_each_pack(
      photon.packs(), out.components, SITE_LAMBDA(unsigned pack, unsigned c) {
        const SiteRandom<> random({key, Purpose::photon}, sites.indices(pack), c);
        out.store(splat(std::numbers::sqrt2) * random.gaussian(0), pack, 0, c);
      });

  // The weight is real and even in k, so it filters the real and the imaginary parts independently.
  Fft fft(photon.shape());
  const MomentumSquared k2_of(lattice.extents());
  fft.filter(photon, photon, fft.tabulate([&](const Coordinate& n) {
    return n[0] == 0 && n[1] == 0 && n[2] == 0 ? 0 : 1 / std::sqrt(k2_of(n));
  }));
  return photon;
}

GaugeField charged_links(const GaugeField& u, const Field& photon, double charge) {
  GaugeField charged(u.lattice(), {u.colours(), false});
  const auto potential = view<Complex<>>(photon);
  const double turns_per_unit = charge / (2 * std::numbers::pi);
  for (int mu = 0; mu < kDirections; ++mu) {
    const auto in = view<Complex<>>(u[mu]);
    const auto out = view<Complex<>>(charged[mu]);
    for_each_pack(
        photon.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
          const Complex<> pair = potential.load(pack, 0, mu / 2);
          const Complex<> phase = unit_phase(turns_per_unit * (mu % 2 == 0 ? pair.re : pair.im));
          for (unsigned c = 0; c < in.components; ++c) out.store(phase * in.load(pack, 0, c), pack, 0, c);
        });
  }
  return charged;
}

GaugeField twisted_links(const GaugeField& u, const std::array<double, kDirections>& twist) {
  GaugeField twisted(u.lattice(), {u.colours(), false});
  twisted.set_open(u.is_open());
  for (int mu = 0; mu < kDirections; ++mu) {
    const double angle = 2 * std::numbers::pi * twist[mu] / u.lattice().extents()[mu];
    set_zero(twisted[mu]);
    caxpy(twisted[mu], {std::cos(angle), std::sin(angle)}, u[mu]);
  }
  return twisted;
}

}  // namespace quarry
