#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace quarry {

/// A checksum whose parts add up mod 2^64 in any order, so that ranks can show that they hold together what one reader
/// has seen. It is the sum of (w_i XOR w_i >> 32) (2 i + 1) over the 64-bit words w_i. The shift keeps the sum's low
/// bits in use where words end in zeros, as 1.0 does. `offset` is in bytes, and a multiple of 8.
inline std::uint64_t weighted_sum(std::uint64_t offset, std::span<const std::byte> bytes) {
  constexpr std::size_t kLanes = 4;
  using Words = std::array<std::uint64_t, kLanes>;
  // Summing the partial sums weights each word by its distance from the end. That needs no products, so it vectorises.
  Words plain{};
  Words from_end{};
  const auto add = [&](std::size_t at, std::size_t count) {
    Words words{};
    std::memcpy(words.data(), &bytes[at], count);
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < kLanes; ++lane) from_end[lane] += plain[lane] += words[lane] ^ words[lane] >> 32;
  };
  std::size_t at = 0;
  for (; at + sizeof(Words) <= bytes.size(); at += sizeof(Words)) add(at, sizeof(Words));
  if (at < bytes.size()) {
    add(at, bytes.size() - at);
    at += sizeof(Words);
  }
  const std::uint64_t end = (offset + at) / sizeof(std::uint64_t);
  std::uint64_t sum = 0;
  for (std::size_t lane = 0; lane < kLanes; ++lane)
    sum += (2 * (end + lane) + 1) * plain[lane] - 2 * kLanes * from_end[lane];
  return sum;
}

}  // namespace quarry
