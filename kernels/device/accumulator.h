// The accumulators through which a kernel adds terms to the sums of binned_sum.h.
#pragma once

#ifndef __CUDACC__
#include <omp.h>
#endif

#include "kernels/device/binned_sum.h"
#include "kernels/device/pack.h"

namespace quarry {

/// Returns the index of the highest digit that a term reaches.
SITE int top_digit(double term) {
  const int exponent = static_cast<int>(same_bits_as<std::uint64_t>(term) >> 52) & 2047;
  return exponent == 2047 ? BinnedSum::kNotFinite : exponent / BinnedSum::kDigitBits;
}

/// Returns the reciprocal of a finite digit's unit.
SITE double inverse_unit(int digit) {
  return same_bits_as<double>(static_cast<std::uint64_t>(2046 - digit * BinnedSum::kDigitBits) << 52);
}

inline constexpr double kDigitBase = 1 << BinnedSum::kDigitBits;

#ifdef __CUDACC__

/// A sum on a GPU. It has a slot for every possible digit, so that warps can add to it atomically even if their top
/// digits differ.
struct Accumulator {
  /// Thread blocks are spread over this many copies of a sum, so that their atomic additions do not queue.
  static constexpr int kCopies = 16;

  unsigned long long digits[BinnedSum::kNotFinite + BinnedSum::kDigits];
  int top;

  /// Digit b is stored at index b + kDigits - 1, because a sum whose top digit is 0 also has digits below 0.
  SITE unsigned long long& digit(int from_top, int k) { return digits[from_top - k + BinnedSum::kDigits - 1]; }
};

/// Returns the maximum or the sum of `value` over the threads of a warp that are in the mask `peers`.
template <bool Maximum>
SITE int over_peers(unsigned peers, int value) {
#if __CUDA_ARCH__ >= 800
  return Maximum ? __reduce_max_sync(peers, value) : __reduce_add_sync(peers, value);
#else
  int result = 0;
  for (unsigned left = peers; left != 0; left &= left - 1) {
    const int other = __shfl_sync(peers, value, __ffs(left) - 1);
    result = Maximum ? max(result, other) : result + other;
  }
  return result;
#endif
}

SITE void accumulate(Accumulator* accumulators, int count, int which, Doubles term) {
  const unsigned peers = __match_any_sync(__activemask(), which);
  const bool leads = __ffs(peers) - 1 == threadIdx.x % 32;
  Accumulator& sum = accumulators[blockIdx.x % Accumulator::kCopies * count + which];
  const int top = over_peers<true>(peers, top_digit(term));
  if (leads) atomicMax(&sum.top, top);
  if (top == BinnedSum::kNotFinite) return;
  double rest = term * inverse_unit(top);
  UNROLL for (int k = 0; k < BinnedSum::kDigits; ++k) {
    const int digit = static_cast<int>(rest);
    rest = (rest - digit) * kDigitBase;
    const long long total = over_peers<false>(peers, digit);
    if (leads) atomicAdd(&sum.digit(top, k), static_cast<unsigned long long>(total));
  }
}

#else

/// The partial sum of one CPU thread. Its digits are whole numbers, which stay exact for 2^29 terms in each lane.
struct alignas(64) Accumulator {
  Doubles digits[BinnedSum::kDigits];
  /// This is inverse_unit(top), or 0 before the first term.
  double scale;
  int top;

  /// Raises the top digit to that of `term`, and drops the digits that fall off the bottom.
  void make_room(Doubles term);
};

SITE void accumulate(Accumulator* accumulators, int count, int which, Doubles term) {
  Accumulator& sum = accumulators[omp_get_thread_num() * count + which];
  Doubles rest = term * sum.scale;
  if (sum.scale == 0 || any(!(rest < kDigitBase && rest > -kDigitBase))) {
    sum.make_room(term);
    rest = term * sum.scale;
  }
  UNROLL for (Doubles& total : sum.digits) {
    const Doubles digit = toward_zero(rest);
    total += digit;
    rest = (rest - digit) * kDigitBase;
  }
}

#endif

}  // namespace quarry
