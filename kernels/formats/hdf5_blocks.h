#pragma once

#include "kernels/formats/hdf5_node.h"

namespace quarry::formats::hdf5 {

/// Walks through a complex dataset in storage order, in equal blocks. Each extent of a block is 1 or the dataset's.
class Blocks {
 public:
  /// A block is one element long on the first `outer_axes` axes, and whole on the others.
  Blocks(Shape whole, std::size_t outer_axes);

  [[nodiscard]] const Shape& whole() const { return whole_; }
  [[nodiscard]] const Shape& block() const { return block_; }
  [[nodiscard]] std::size_t reals_per_block() const;
  /// Returns the position of the next block. After the last block, the position lies outside the dataset.
  Shape next();

 private:
  Shape whole_;
  Shape block_;
  Shape position_;
};

}  // namespace quarry::formats::hdf5
