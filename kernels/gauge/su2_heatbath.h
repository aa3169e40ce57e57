// Draws x in SU(2) with the weight exp(alpha x0) times the Haar measure, x0 being half its trace.
#pragma once

#include "kernels/gauge/subgroups.h"
#include "kernels/lattice/random.h"

namespace quarry {

/// Each try succeeds with a chance of at least 0.46, so all of them fail less than once in 10^17.
inline constexpr unsigned kHeatbathTries = 64;
inline constexpr unsigned kHeatbathDraws = kHeatbathTries + 1;

struct HeatbathSample {
  Quaternion x;
  Mask found;
};

/// Uses the draws from `first_draw` on. A lane keeps its first success, so other lanes do not affect it.
SITE HeatbathSample sample_su2(Pack alpha, const SiteRandom& random, unsigned first_draw) {
  // Where the two methods accept equally often.
  constexpr double kWeak = 0.86;
  const Mask weak = alpha < kWeak;
  const Pack inverse = 1 / (weak ? splat(1) : alpha);

  Pack x0{};
  Mask found{};
  for (unsigned attempt = 0; attempt < kHeatbathTries && any(!found); ++attempt) {
    const Uniforms u = random.uniforms(first_draw + 1 + attempt);
    const Pack cosine = unit_phase(u.at[1]).re;
    const Pack log_third = logarithm(u.at[2]);

    // Kennedy and Pendleton (1985).
    Pack candidate = fused(fused(cosine * cosine, log_third, logarithm(u.at[0])), inverse, splat(1));
    Mask accepted = 2 * u.at[3] * u.at[3] <= 1 + candidate;
    if (any(weak)) {
      // Under the Haar measure, x0 is one coordinate of a point in the unit disc.
      const Pack haar = square_root(u.at[0]) * cosine;
      candidate = weak ? haar : candidate;
      accepted = weak ? log_third <= alpha * (haar - 1) : accepted;
    }
    x0 = accepted && !found ? candidate : x0;
    found = found || accepted;
  }

  const Uniforms u = random.uniforms(first_draw);
  const Pack radius = square_root((1 - x0) * (1 + x0));
  const Pack height = 2 * u.at[0] - 1;
  const Pack across = radius * square_root((1 - height) * (1 + height));
  return {{{x0, radius * height}, across * unit_phase(u.at[1])}, found};
}

}  // namespace quarry
