#include "server/web/query.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "server/refusal.h"

namespace quarry::server::web {
namespace {

template <class Unsigned>
bool read_whole(std::string_view digits, Unsigned& number, int base) {
  const auto read = std::from_chars(digits.begin(), digits.end(), number, base);
  return read.ec == std::errc() && read.ptr == digits.end();
}

std::string decoded(std::string_view encoded) {
  std::string text;
  for (std::size_t i = 0; i < encoded.size(); ++i) {
    auto byte = static_cast<unsigned char>(encoded[i] == '+' ? ' ' : encoded[i]);
    if (byte == '%') {
      if (i + 2 >= encoded.size() || !read_whole(encoded.substr(i + 1, 2), byte, 16)) {
        throw Refusal(Code::kInvalidArgument, "a % in the query must have two hexadecimal digits after it");
      }
      i += 2;
    }
    text += static_cast<char>(byte);
  }
  return text;
}

/// Removes what precedes the separator, and the separator.
std::string_view take_until(char separator, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

}  // namespace

Query::Query(std::string_view encoded) {
  while (!encoded.empty()) {
    std::string_view pair = take_until('&', encoded);
    const std::string key = decoded(take_until('=', pair));
    values_[key] = decoded(pair);
  }
}

std::string Query::text(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? "" : found->second;
}

std::uint32_t Query::number(const std::string& key) const {
  const std::string digits = text(key);
  std::uint32_t number = 0;
  if (!digits.empty() && !read_whole(digits, number, 10)) {
    throw Refusal(Code::kInvalidArgument, fmt::format("{} must be a whole number from 0 to {}", key, UINT32_MAX));
  }
  return number;
}

}  // namespace quarry::server::web
