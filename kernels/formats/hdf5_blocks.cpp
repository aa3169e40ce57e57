#include "kernels/formats/hdf5_blocks.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace quarry::formats::hdf5 {

Blocks::Blocks(Shape whole, std::size_t outer_axes)
    : whole_(std::move(whole)), block_(whole_), position_(whole_.size()) {
  std::fill_n(block_.begin(), outer_axes, 1);
}

std::size_t Blocks::reals_per_block() const {
  return std::accumulate(block_.begin(), block_.end(), std::size_t{2}, std::multiplies());
}

Shape Blocks::next() {
  Shape start = position_;
  for (std::size_t axis = whole_.size(); axis-- > 0;) {
    position_[axis] += block_[axis];
    if (position_[axis] < whole_[axis] || axis == 0) break;
    position_[axis] = 0;
  }
  return start;
}

}  // namespace quarry::formats::hdf5
