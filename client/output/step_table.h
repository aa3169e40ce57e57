#pragma once

#include <cstddef>
#include <string>

#include "client/analysis/summary.h"

namespace quarry::client {

/// A step's part of the table of results, which have `rows` configurations.
std::string step_table(const StepSummary& summary, std::size_t rows);

}  // namespace quarry::client
