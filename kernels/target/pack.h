// A pack holds one real number of several sites: a 256-bit vector on a CPU, a scalar on a GPU.
// Arithmetic, comparisons, && || ! and `mask ? a : b` read the same on both.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#ifdef __CUDACC__
#define SITE __device__ __forceinline__
#define SITE_LAMBDA [=] __device__
#define UNROLL _Pragma("unroll")
// A GPU keeps an array in registers only if its indices are constants; a CPU has too few for a matrix anyway.
#define UNROLL_ON_GPU _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#else
#if defined(__AVX2__) && defined(__FMA__)
#include <immintrin.h>
#define QUARRY_AVX2
#elif defined(__aarch64__)
#include <arm_neon.h>
#define QUARRY_NEON
#endif
#define SITE [[gnu::always_inline]] inline
#define SITE_LAMBDA [=]
#define UNROLL _Pragma("GCC unroll 64")
#define UNROLL_ON_GPU _Pragma("GCC unroll 1")
#define ROLLED _Pragma("GCC unroll 1")
#endif

namespace quarry {

#ifdef __CUDACC__
using Pack = double;
using Bits = std::uint64_t;
#else
using Pack = double __attribute__((vector_size(32)));
using Bits = std::uint64_t __attribute__((vector_size(32)));
#endif
using Mask = decltype(Pack{} < Pack{});

inline constexpr int kLanes = sizeof(Pack) / sizeof(double);

template <class To, class From>
SITE To same_bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

SITE Pack splat(double value) { return value - Pack{}; }

#ifdef __CUDACC__

template <class T>
SITE T lane_of(T pack, int /*lane*/) {
  return pack;
}
SITE void set_lane(Pack& pack, int /*lane*/, double value) { pack = value; }
SITE Pack fused(Pack a, Pack b, Pack c) { return fma(a, b, c); }
SITE Pack square_root(Pack x) { return sqrt(x); }
SITE bool any(Mask mask) { return mask; }
SITE Bits wide_product(Bits a, std::uint32_t b) { return Bits{static_cast<std::uint32_t>(a)} * b; }

#else

template <class T>
SITE auto lane_of(T pack, int lane) {
  return pack[lane];
}
SITE void set_lane(Pack& pack, int lane, double value) { pack[lane] = value; }

/// a b + c, rounded once where the processor can. The build lets nothing else be fused.
SITE Pack fused(Pack a, Pack b, Pack c) {
#if defined(QUARRY_AVX2)
  return _mm256_fmadd_pd(a, b, c);
#elif defined(QUARRY_NEON)
  const float64x2_t low = vfmaq_f64(float64x2_t{c[0], c[1]}, float64x2_t{a[0], a[1]}, float64x2_t{b[0], b[1]});
  const float64x2_t high = vfmaq_f64(float64x2_t{c[2], c[3]}, float64x2_t{a[2], a[3]}, float64x2_t{b[2], b[3]});
  return Pack{low[0], low[1], high[0], high[1]};
#else
  return a * b + c;
#endif
}

SITE Pack square_root(Pack x) {
#ifdef QUARRY_AVX2
  return _mm256_sqrt_pd(x);
#else
  return Pack{std::sqrt(x[0]), std::sqrt(x[1]), std::sqrt(x[2]), std::sqrt(x[3])};
#endif
}

SITE Pack toward_zero(Pack x) {
#ifdef QUARRY_AVX2
  return _mm256_round_pd(x, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
#else
  return Pack{std::trunc(x[0]), std::trunc(x[1]), std::trunc(x[2]), std::trunc(x[3])};
#endif
}

SITE bool any(Mask mask) {
#ifdef QUARRY_AVX2
  return _mm256_movemask_pd(same_bits_as<Pack>(mask)) != 0;
#else
  return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
#endif
}

/// The 64-bit product of a's low 32 bits and b.
SITE Bits wide_product(Bits a, std::uint32_t b) {
#ifdef QUARRY_AVX2
  return same_bits_as<Bits>(_mm256_mul_epu32(same_bits_as<__m256i>(a), _mm256_set1_epi64x(b)));
#else
  return (a & 0xffffffffU) * b;
#endif
}

#endif

/// Lane l takes the value of lane l ^ flip.
SITE Pack flip_lanes(Pack x, [[maybe_unused]] unsigned flip) {
#if defined(__CUDACC__)
  return x;
#elif defined(QUARRY_AVX2)
  const __m256i order = _mm256_xor_si256(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(2 * flip));
  return _mm256_castps_pd(_mm256_permutevar8x32_ps(_mm256_castpd_ps(x), order));
#else
  return Pack{x[flip], x[flip ^ 1], x[flip ^ 2], x[flip ^ 3]};
#endif
}

}  // namespace quarry
