// The values of options. Each parse function throws BadInput, which says what was expected.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/service/collector.h"
#include "client/service/pool_shape.h"

namespace quarry::client {

/// The most ranks or threads on one machine, and the largest extent of a lattice.
constexpr int kLargestCount = 4096;

/// Accepts 1 to kLargestCount.
int parse_count(std::string_view text);
/// Accepts 0 and above.
std::size_t parse_number(std::string_view text);
/// "X,Y,Z,T"
std::vector<int> parse_four_counts(std::string_view text);
/// Parses a total number of configurations.
std::int64_t parse_total(std::string_view text);
v1::Token::Role parse_role(std::string_view text);
Device parse_device(std::string_view text);
std::string parse_transport(std::string_view text);
/// A format of gauge files, by its name or an extension, in any case.
std::optional<std::string> find_format(std::string_view word);
std::string parse_format(std::string_view text);
/// "svg" or "png", in any case.
std::optional<std::string> find_picture_format(std::string_view word);
std::string parse_picture_format(std::string_view text);
/// "double" or "single", as bits.
int parse_precision(std::string_view text);
/// "all", "none", "7", "10-20" with both ends, or "10-".
IndexRange parse_indices(std::string_view text);

}  // namespace quarry::client
