// The passes of fft.cpp over flat arrays of complex numbers in device memory.
#pragma once

#include <cstddef>

#include "kernels/device/device.h"

namespace quarry {

/// Describes how the outer * inner lines of an array [outer][length][inner] are divided among `ranks` ranks.
struct LineShares {
  unsigned inner, length, lines, lines_per_rank, ranks;
  Precision precision;

  /// Returns the size of the array after deal_lines(), which is [rank][length][lines_per_rank]. Its last lines may be
  /// padding.
  [[nodiscard]] std::size_t numbers() const { return std::size_t{ranks} * length * lines_per_rank; }
};

void deal_lines(const LineShares& shares, const void* array, void* dealt);
void collect_lines(const LineShares& shares, const void* dealt, void* array);

/// array[component][mode] *= weights[mode]
void weigh_modes(void* array, Precision precision, const double* weights, unsigned modes, int components);

}  // namespace quarry
