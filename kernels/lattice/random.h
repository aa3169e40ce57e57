// Philox4x32-10 (Salmon and others, 2011) on packs.
#pragma once

#include "kernels/lattice/noise.h"
#include "kernels/target/elementary.h"

namespace quarry {

/// Only the low 32 bits of each word count, going in and coming out.
struct PhiloxWords {
  Bits word[4];
};

SITE PhiloxWords philox(PhiloxWords counter, std::uint64_t key) {
  auto key0 = static_cast<std::uint32_t>(key);
  auto key1 = static_cast<std::uint32_t>(key >> 32);
  UNROLL for (int round = 0; round < 10; ++round) {
    const Bits first = wide_product(counter.word[0], 0xD2511F53);
    const Bits second = wide_product(counter.word[2], 0xCD9E8D57);
    counter = {{(second >> 32) ^ counter.word[1] ^ key0, second, (first >> 32) ^ counter.word[3] ^ key1, first}};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  return counter;
}

/// Independent, and uniform on the 2^32 midpoints (k + 1/2) / 2^32, so never 0 or 1.
struct Uniforms {
  Pack at[4];
};

/// The random numbers of a pack's sites, or of their links in one direction.
class SiteRandom {
 public:
  SITE SiteRandom(const Noise& noise, Bits sites, unsigned direction = 0)
      : key_(noise.key),
        update_(noise.update),
        site_(sites),
        site_high_and_kind_(sites >> 32 | (direction << 16 | static_cast<std::uint32_t>(noise.purpose) << 24)) {}

  SITE Uniforms uniforms(unsigned draw) const {
    const PhiloxWords bits = philox({{site_, site_high_and_kind_, Bits{} + update_, Bits{} + draw}}, key_);
    Uniforms uniform;
    UNROLL for (int i = 0; i < 4; ++i) {
      uniform.at[i] = fused(to_real(bits.word[i] & 0xffffffffU), splat(0x1p-32), splat(0x1p-33));
    }
    return uniform;
  }

  /// Complex normal, with <|z|^2> = 1.
  SITE Complex gaussian(unsigned draw) const {
    const Uniforms uniform = uniforms(draw);
    return square_root(-logarithm(uniform.at[0])) * unit_phase(uniform.at[1]);
  }

 private:
  std::uint64_t key_;
  std::uint32_t update_;
  Bits site_, site_high_and_kind_;
};

}  // namespace quarry
