// A job of a few seconds whose results are known without quarry.
#pragma once

#include <optional>
#include <string>

#include "client/analysis/results.h"

namespace quarry::client {

/// The job's TOML. Its first configuration is a free field in a random gauge, and its second is in equilibrium.
extern const char* const kKnownJob;
inline constexpr int kKnownExtent = 8;

/// What is wrong with that job's results, if anything.
std::optional<std::string> fault_in_known_job(const Results& results);

}  // namespace quarry::client
