// Philox4x32-10 (Salmon and others, 2011) on packs.
#pragma once

#include "kernels/device/elementary.h"
#include "kernels/field/noise.h"

namespace quarry {

/// Only the low 32 bits of each word count, going in and coming out.
struct PhiloxWords {
  Words word[4];
};

SITE PhiloxWords philox(PhiloxWords counter, std::uint64_t key) {
  auto key0 = static_cast<std::uint32_t>(key);
  auto key1 = static_cast<std::uint32_t>(key >> 32);
  UNROLL for (int round = 0; round < 10; ++round) {
    const Words first = wide_product(counter.word[0], 0xD2511F53);
    const Words second = wide_product(counter.word[2], 0xCD9E8D57);
    counter = {{(second >> 32) ^ counter.word[1] ^ key0, second, (first >> 32) ^ counter.word[3] ^ key1, first}};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  return counter;
}

/// Four independent random numbers, uniform on the midpoints (k + 1/2) / 2^32, or (k + 1/2) / 2^23 in single precision.
/// They are never 0 or 1.
template <class P>
struct Uniforms {
  P at[4];
};

/// Philox's counter has one byte for the direction.
inline constexpr unsigned kRandomDirections = 256;

/// The random numbers of a pack's sites, or of their links in one direction.
template <class P = Doubles>
class SiteRandom {
 public:
  /// `sites` is from SitesView::indices.
  SITE SiteRandom(const Noise& noise, const Words* sites, unsigned direction = 0)
      : key_(noise.key),
        update_(noise.update),
        kind_(direction << 16 | static_cast<std::uint32_t>(noise.purpose) << 24) {
    UNROLL for (int part = 0; part < kWideParts<P>; ++part) sites_[part] = sites[part];
  }

  SITE Uniforms<P> uniforms(unsigned draw) const {
    PhiloxWords bits[kWideParts<P>];
    UNROLL for (int part = 0; part < kWideParts<P>; ++part) {
      bits[part] = philox({{sites_[part], sites_[part] >> 32 | kind_, Words{} + update_, Words{} + draw}}, key_);
    }
    Uniforms<P> uniform;
    UNROLL for (int i = 0; i < 4; ++i) {
      if constexpr (kIsDouble<P>) {
        uniform.at[i] = fused(to_real<P>(bits[0].word[i] & 0xffffffffU), splat(0x1p-32), splat(0x1p-33));
      } else {
        const HalfWords joined = low_halves(bits[0].word[i], bits[kWideParts<P> - 1].word[i]);
        uniform.at[i] = fused(to_real<P>(joined >> 9), splat<P>(0x1p-23), splat<P>(0x1p-24));
      }
    }
    return uniform;
  }

  /// Returns a complex normal number with <|z|^2> = 1.
  SITE Complex<P> gaussian(unsigned draw) const {
    const Uniforms<P> uniform = uniforms(draw);
    return square_root(-logarithm(uniform.at[0])) * unit_phase(uniform.at[1]);
  }

  /// (±1 ± i) / sqrt 2
  SITE Complex<P> z2(unsigned draw) const {
    const Uniforms<P> uniform = uniforms(draw);
    const P size = splat<P>(std::numbers::sqrt2 / 2);
    return {uniform.at[0] < splat<P>(0.5) ? size : -size, uniform.at[1] < splat<P>(0.5) ? size : -size};
  }

 private:
  std::uint64_t key_;
  std::uint32_t update_, kind_;
  Words sites_[kWideParts<P>];
};

}  // namespace quarry
