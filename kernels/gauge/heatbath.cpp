#include "kernels/gauge/su2_heatbath.h"
#include "kernels/gauge/sweep_kernel.h"

namespace quarry {
namespace {

template <int N>
struct Heatbath {
  double beta;
  Noise noise;

  SITE void operator()(Matrix<N>& link, const Matrix<N>& staples, Bits sites, int mu) const {
    const SiteRandom random(noise, sites, mu);
    rotate_in_subgroups(link, staples, [&](const Quaternion& w, int subgroup) {
      const Pack length2 = norm2(w);
      const Pack length = square_root(length2);
      const Quaternion direction = select(length2 > kVanishing, (1 / length) * w, unit_quaternion());
      const HeatbathSample sample = sample_su2(length * (beta * (1.0 / N)), random, subgroup * kHeatbathDraws);
      // The chance of failure does not depend on the link, so keeping it is exact.
      return select(sample.found, sample.x * adjoint(direction), unit_quaternion());
    });
    reunitarise(link);
  }
};

}  // namespace

void heatbath_sweep(GaugeField& u, double beta, std::uint64_t key, std::uint32_t update) {
  with_colours(u.colours(), [&](auto n) { sweep<n>(u, Heatbath<n>{beta, {key, Purpose::heatbath, update}}); });
}

}  // namespace quarry
