#include "kernels/device/binned_sum.h"

#include <cmath>
#include <limits>

namespace quarry {

void BinnedSum::add(const BinnedSum& other) {
  const bool other_leads = other.top > top;
  const BinnedSum lower = other_leads ? *this : other;
  if (other_leads) *this = other;
  for (std::int64_t k = top - lower.top; k < kDigits; ++k) digits[k] += lower.digits[k - (top - lower.top)];
}

double BinnedSum::value() const {
  if (top == kNotFinite) return std::numeric_limits<double>::quiet_NaN();
  // Digits of opposite signs can cancel, so they are joined exactly: 36 bits of terms, and 72 below the top.
  double high = 0;
  __extension__ __int128 low = 0;
  for (int k = 1; k < kDigits; ++k) low = low * (1 << kDigitBits) + digits[k];
  constexpr int kLowBits = kDigitBits * (kDigits - 1);
  if (std::abs(digits[0]) < std::int64_t{1} << 54) {
    low += (decltype(low){1} << kLowBits) * digits[0];
  } else {
    high = std::ldexp(static_cast<double>(digits[0]), kLowBits);
  }
  return std::ldexp(high + static_cast<double>(low), static_cast<int>(top) * kDigitBits - 1023 - kLowBits);
}

}  // namespace quarry
