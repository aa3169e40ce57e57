#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace quarry {

/// A checksum whose parts add up mod 2^64 in any order, so that ranks can show that they hold together what one reader
/// has seen. It is the sum of (w_i XOR w_i >> 32) (2 i + 1) over the 64-bit words w_i. The shift keeps the sum's low
/// bits in use where words end in zeros, as 1.0 does. `offset` is in bytes, and a multiple of 8.
inline std::uint64_t weighted_sum(std::uint64_t offset, std::span<const std::byte> bytes) {
  constexpr std::size_t kWordBytes = sizeof(std::uint64_t);
  std::uint64_t sum = 0;
  std::uint64_t weight = 2 * (offset / kWordBytes) + 1;
  const auto add = [&](std::size_t at, std::size_t count) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], count);
    sum += (word ^ word >> 32) * weight;
    weight += 2;
  };
  const std::size_t whole = bytes.size() - bytes.size() % kWordBytes;
  for (std::size_t at = 0; at < whole; at += kWordBytes) add(at, kWordBytes);
  if (whole < bytes.size()) add(whole, bytes.size() - whole);
  return sum;
}

}  // namespace quarry
