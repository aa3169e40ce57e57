#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace quarry::formats {

/// Turns a number of 4 or 8 bytes from this machine's byte order to `order`, or back.
template <class Word>
Word reordered(Word word, std::endian order) {
  static_assert(std::is_integral_v<Word> && (sizeof(Word) == 4 || sizeof(Word) == 8));
  if (order == std::endian::native) return word;
  return static_cast<Word>(sizeof(Word) == 4 ? __builtin_bswap32(word) : __builtin_bswap64(word));
}

template <class Number>
using BitsOf = std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t>;

/// The bytes need no alignment.
template <class Number>
Number load(const void* bytes, std::endian order) {
  BitsOf<Number> bits = 0;
  std::memcpy(&bits, bytes, sizeof(Number));
  return std::bit_cast<Number>(reordered(bits, order));
}

template <class Number>
void store(Number number, void* bytes, std::endian order) {
  const auto bits = reordered(std::bit_cast<BitsOf<Number>>(number), order);
  std::memcpy(bytes, &bits, sizeof(Number));
}

}  // namespace quarry::formats
