// Draws x in SU(2) or U(1) with the weight exp(alpha Re x.a) times the Haar measure. A sampler uses the draws
// from `first_draw` on. A lane keeps its first success, so other lanes do not affect it.
#pragma once

#include "kernels/field/random.h"
#include "kernels/gauge/subgroups.h"

namespace quarry {

/// Each try succeeds with a chance of at least 0.46, so all of them fail less than once in 10^17.
inline constexpr unsigned kHeatbathTries = 64;
inline constexpr unsigned kHeatbathDraws = kHeatbathTries + 1;

template <class P>
struct Sample {
  Quaternion<P> x;
  Mask<P> found;
};

template <class P>
SITE Sample<P> sample_su2(P alpha, const SiteRandom<P>& random, unsigned first_draw) {
  // The two methods below accept equally often at this alpha.
  const Mask<P> weak = alpha < splat<P>(0.86);
  const P inverse = 1 / (weak ? splat<P>(1) : alpha);

  // This is 1 - x0, which unlike x0 keeps its digits at weak coupling.
  P gap{};
  Mask<P> found{};
  for (unsigned attempt = 0; attempt < kHeatbathTries && any(!found); ++attempt) {
    const Uniforms<P> u = random.uniforms(first_draw + 1 + attempt);
    const P cosine = unit_phase(u.at[1]).re;
    const P log_third = logarithm(u.at[2]);

    // Kennedy and Pendleton (1985).
    P candidate = -fused(cosine * cosine, log_third, logarithm(u.at[0])) * inverse;
    Mask<P> accepted = 2 * u.at[3] * u.at[3] <= 2 - candidate;
    if (any(weak)) {
      // Under the Haar measure, x0 is one coordinate of a point in the unit disc.
      const P haar = 1 - square_root(u.at[0]) * cosine;
      candidate = weak ? haar : candidate;
      accepted = weak ? log_third <= -alpha * haar : accepted;
    }
    gap = accepted && !found ? candidate : gap;
    found = found || accepted;
  }

  const Uniforms<P> u = random.uniforms(first_draw);
  const P radius = square_root(gap * (2 - gap));
  const P height = 2 * u.at[0] - 1;
  const P across = radius * square_root((1 - height) * (1 + height));
  return {{{1 - gap, radius * height}, across * unit_phase(u.at[1])}, found};
}

/// It samples by rejection from a wrapped Cauchy distribution, in which tan(theta / 2) is the tangent of a uniform
/// angle divided by sqrt(1 + 4 alpha). With y = 2 alpha sin^2(theta / 2), the weight over this density is (1 + 2y)
/// exp(-y), which is greatest at y = 1/2.
template <class P>
SITE Sample<P> sample_u1(P alpha, const SiteRandom<P>& random, unsigned first_draw) {
  const P narrowing = 1 / square_root(1 + 4 * alpha);
  Sample<P> sample{Quaternion<P>::unit(), Mask<P>{}};
  for (unsigned attempt = 0; attempt < kHeatbathTries && any(!sample.found); ++attempt) {
    const Uniforms<P> u = random.uniforms(first_draw + attempt);
    Complex<P> half = unit_phase(u.at[0]);
    half.im *= narrowing;
    const P inverse = 1 / norm2(half);
    const P y = 2 * alpha * half.im * half.im * inverse;
    const Mask<P> accepted = logarithm(u.at[1] / (y + splat<P>(0.5))) <= splat<P>(0.5) - y;
    sample.x.a = select(accepted && !sample.found, inverse * (half * half), sample.x.a);
    sample.found = sample.found || accepted;
  }
  return sample;
}

}  // namespace quarry
