// A sum that does not depend on the order of its terms.
//
// Each term is split, rounding towards zero, into digits at fixed binary places: digit b has the unit 2^(24 b - 1023).
// Digits add as integers, with no carries. A sum keeps four digits, starting from the highest that any term reached,
// so the error of each term is less than 2^-72 of the largest term.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/device/buffer.h"

namespace quarry {

struct BinnedSum {
  static constexpr int kDigitBits = 24;
  static constexpr int kDigits = 4;
  /// The `top` of a sum that met an infinity or a NaN.
  static constexpr int kNotFinite = 2046 / kDigitBits + 1;

  std::int64_t top = 0;
  /// The sums of the digits top, top - 1, ...
  std::array<std::int64_t, kDigits> digits{};

  void add(const BinnedSum& other);
  [[nodiscard]] double value() const;
};

/// Allocates the device memory in which kernels gather `count` sums on this rank; see accumulator.h.
Buffer make_accumulators(int count);
std::vector<BinnedSum> read_accumulators(const Buffer& accumulators, int count);

}  // namespace quarry
