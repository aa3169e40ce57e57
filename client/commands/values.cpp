#include "client/commands/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include "common/job/bad_input.h"
#include "common/job/spelling.h"
#include "common/system/transport_names.h"
#include "kernels/formats/gauge_writer.h"

namespace quarry::client {
namespace {

bool is_word(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, {}, [](unsigned char letter) { return std::tolower(letter); });
}

/// A leading zero does not make the number octal.
std::optional<std::uint32_t> number_in(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

int parse_count(std::string_view text) {
  const std::uint32_t count = number_in(text).value_or(0);
  if (count < 1 || count > kLargestCount) {
    throw BadInput(fmt::format("expected a whole number from 1 to {}", kLargestCount));
  }
  return static_cast<int>(count);
}

std::size_t parse_number(std::string_view text) {
  if (const auto number = number_in(text)) return *number;
  throw BadInput("expected a whole number from 0");
}

std::vector<int> parse_four_counts(std::string_view text) {
  if (std::ranges::count(text, ',') != 3) throw BadInput("expected four numbers, as X,Y,Z,T");
  std::vector<int> counts(4);
  for (int& count : counts) {
    count = parse_count(text.substr(0, text.find(',')));
    text.remove_prefix(text.find(',') + 1);
  }
  return counts;
}

std::int64_t parse_total(std::string_view text) {
  std::int64_t total = 0;
  if (std::from_chars(text.begin(), text.end(), total).ptr != text.end() || total < 1)
    throw BadInput("expected a whole number above 0");
  return total;
}

v1::Token::Role parse_role(std::string_view text) {
  for (const auto role :
       {v1::Token::ROLE_READER, v1::Token::ROLE_USER, v1::Token::ROLE_WORKER, v1::Token::ROLE_ADMIN}) {
    if (choice_of(role) == normalised(text)) return role;
  }
  throw BadInput("expected reader, user, worker or admin");
}

Device parse_device(std::string_view text) {
  if (is_word(text, "auto")) return Device::kAuto;
  if (is_word(text, "cpu")) return Device::kCpu;
  if (is_word(text, "cuda")) return Device::kCuda;
  throw BadInput("expected auto, cpu or cuda");
}

std::string parse_transport(std::string_view text) {
  for (const std::string& name : kTransportNames) {
    if (is_word(text, name)) return name;
  }
  throw BadInput(fmt::format("expected one of {}", fmt::join(kTransportNames, ", ")));
}

std::optional<std::string> find_format(std::string_view word) {
  if (is_word(word, "lime")) return "ildg";
  for (const formats::WritableFormat& format : formats::writable_formats()) {
    if (is_word(word, format.name) || is_word(word, format.extension)) return std::string(format.name);
  }
  return std::nullopt;
}

std::string parse_format(std::string_view text) {
  if (auto format = find_format(text)) return *format;
  throw BadInput("expected ildg, scidac, nersc, milc, openqcd or hdf5");
}

std::optional<std::string> find_picture_format(std::string_view word) {
  for (const char* format : {"svg", "png"}) {
    if (is_word(word, format)) return format;
  }
  return std::nullopt;
}

std::string parse_picture_format(std::string_view text) {
  if (auto format = find_picture_format(text)) return *format;
  throw BadInput("expected svg or png");
}

int parse_precision(std::string_view text) {
  if (is_word(text, "double")) return 64;
  if (is_word(text, "single")) return 32;
  throw BadInput("expected double or single");
}

IndexRange parse_indices(std::string_view text) {
  if (is_word(text, "all")) return kAllIndices;
  if (is_word(text, "none")) return kNoIndices;
  const std::size_t dash = text.find('-');
  const std::optional<std::uint32_t> first = number_in(text.substr(0, dash));
  if (first && dash == text.size() - 1) return {.first = *first};
  const std::optional<std::uint32_t> last = dash == std::string_view::npos ? first : number_in(text.substr(dash + 1));
  if (!first || !last || *last < *first) throw BadInput("expected all, none, or indices such as 7, 10-20 or 10-");
  return {*first, *last + std::uint64_t{1}};
}

}  // namespace quarry::client
