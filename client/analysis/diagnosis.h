// Signs that means or errors are not to be trusted. docs/results.md states the rules. The results are sorted.
#pragma once

#include <string>
#include <vector>

#include "client/analysis/results.h"
#include "common/statistics/gamma_method.h"

namespace quarry::client {

/// Whether the topological charge stays in one sector in every stream. At least one stream must be long enough to tell.
bool has_frozen_charge(const std::vector<Replica>& charges);

/// Returns the workers' warnings, and adds its own: files that repeat or do not belong together, and a chain that has
/// not moved, has not thermalised, is too short, or has a frozen topological charge.
std::vector<std::string> diagnose(const Results& results);

/// Returns a warning for rows of a scan that sample one ensemble, such as a hot and a cold start, and yet disagree.
std::vector<std::string> disagreements(const std::vector<Results>& rows);

}  // namespace quarry::client
