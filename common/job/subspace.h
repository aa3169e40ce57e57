// The size of the eigensolver's subspace, which the kernels and the estimate of memory share.
#pragma once

#include <algorithm>

namespace quarry {

/// The vectors that it treats at once. The slices of a fifth dimension already share the links, and take much memory.
constexpr int subspace_block(bool has_fifth_dimension) { return has_fifth_dimension ? 4 : 12; }

/// The wanted vectors and the spare ones, in whole blocks.
constexpr int subspace_size(int wanted, int block) {
  return (wanted + std::max(wanted / 3, 8) + block - 1) / block * block;
}

}  // namespace quarry
