// The values of options. Each function throws BadInput, which says what was expected.
#pragma once

#include <string_view>
#include <vector>

#include "client/service/collector.h"
#include "client/service/pool_shape.h"

namespace quarry::client {

/// Of ranks or threads on one machine, and of a lattice's extent.
constexpr int kLargestCount = 4096;

/// From 1 to kLargestCount.
int parse_count(std::string_view text);
/// "X,Y,Z,T"
std::vector<int> parse_four_counts(std::string_view text);
Device parse_device(std::string_view text);
/// "all", "none", "7", "10-20" with both ends, or "10-".
IndexRange parse_indices(std::string_view text);

}  // namespace quarry::client
