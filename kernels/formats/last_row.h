#pragma once

#include <span>

namespace quarry::formats {

/// Sets the last row of an SU(N) matrix, stored as row, column, (re, im), to the conjugates of its cofactors.
void rebuild_last_row(std::span<double> matrix, int colours);

}  // namespace quarry::formats
