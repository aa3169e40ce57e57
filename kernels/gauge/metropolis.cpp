#include "kernels/gauge/sweep_kernel.h"

namespace quarry {
namespace {

template <int N>
struct Metropolis {
  static constexpr int kSubgroups = N * (N - 1) / 2;

  double beta;
  int hits;
  double step;
  Noise noise;
  SumsView accepted_hits;

  /// Hits that do not share out evenly go to other subgroups in each update, so even one hit is ergodic.
  SITE int hits_in(int subgroup) const {
    const int turn = static_cast<int>((subgroup + noise.update % kSubgroups) % kSubgroups);
    return hits / kSubgroups + (turn < hits % kSubgroups ? 1 : 0);
  }

  /// (1, v) normalised, with v uniform in a cube: as likely as its adjoint.
  SITE Quaternion proposal(const Uniforms& u) const {
    const Quaternion x{{splat(1), step * (2 * u.at[0] - 1)}, {step * (2 * u.at[1] - 1), step * (2 * u.at[2] - 1)}};
    return (1 / square_root(norm2(x))) * x;
  }

  SITE void operator()(Matrix<N>& link, const Matrix<N>& staples, Bits sites, int mu) const {
    const SiteRandom random(noise, sites, mu);
    Pack accepted{};
    rotate_in_subgroups(link, staples, [&](const Quaternion& w, int subgroup) {
      Quaternion r = unit_quaternion();
      Pack loops = w.a.re;
      const int count = hits_in(subgroup);
      ROLLED for (int hit = 0; hit < count; ++hit) {
        const Uniforms u = random.uniforms(hit * kSubgroups + subgroup);
        const Quaternion tried = proposal(u) * r;
        const Pack tried_loops = (tried * w).a.re;
        const Mask accept = logarithm(u.at[3]) <= (beta * (1.0 / N)) * (tried_loops - loops);
        r = select(accept, tried, r);
        loops = accept ? tried_loops : loops;
        accepted += accept ? splat(1) : Pack{};
      }
      return r;
    });
    reunitarise(link);
    accepted_hits.add(0, accepted);
  }
};

}  // namespace

double metropolis_sweep(GaugeField& u, double beta, int hits, double step, std::uint64_t key, std::uint32_t update) {
  const Sums accepted(u.lattice(), 1);
  with_colours(u.colours(), [&](auto n) {
    sweep<n>(u, Metropolis<n>{beta, hits, step, {key, Purpose::metropolis, update}, view(accepted)});
  });
  return accepted.totals()[0] / (kDirections * u.lattice().volume() * hits);
}

}  // namespace quarry
