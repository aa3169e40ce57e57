// The little parsing that text headers share.
#pragma once

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <string_view>

#include "kernels/formats/format.h"

namespace quarry::formats {

inline constexpr std::string_view kBlanks = " \t\r\n";

inline std::string_view trimmed(std::string_view text) {
  const auto first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

/// A file's own text, made short and safe for a message.
inline std::string excerpt(std::string_view text) { return fmt::format("{:?}", text.substr(0, 60)); }

/// `what` names the value in a message. An integer may be given a base.
template <class Number>
Number parse_number(std::string_view text, std::string_view what, auto... base) {
  const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
  Number number{};
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), number, base...);
  if (result.ec != std::errc{} || result.ptr != digits.data() + digits.size()) {
    throw Fault("{} is {}, which is not a valid number", what, excerpt(text));
  }
  return number;
}

/// Hex of any width, with or without 0x, mod 2^32.
inline std::uint32_t parse_checksum(std::string_view text, std::string_view what) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  return static_cast<std::uint32_t>(parse_number<std::uint64_t>(text, what, 16));
}

}  // namespace quarry::formats
