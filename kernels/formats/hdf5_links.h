// What reading and writing HDF5 configurations share: a dataset /links of shape [nt, nz, ny, nx, 4, N, N].
#pragma once

#include "kernels/formats/common_order.h"
#include "kernels/formats/hdf5_blocks.h"

namespace quarry::formats::hdf5 {

inline constexpr const char* kDataset = "links";
inline constexpr const char* kGroupAttribute = "group";
inline constexpr const char* kProvenanceAttribute = "quarry_provenance";
inline constexpr std::int64_t kVersion = 1;
inline constexpr int kRank = 7;

/// The links are read, written and checksummed one x-y plane at a time, or one row of x if a plane is large.
inline Blocks blocks_of_links(const Description& description) {
  Shape shape(description.extents.rbegin(), description.extents.rend());
  const auto colours = static_cast<std::size_t>(description.colours);
  shape.insert(shape.end(), {4, colours, colours});
  const Blocks planes(shape, 2);
  return planes.reals_per_block() * sizeof(double) > kChunkBytes ? Blocks(shape, 3) : planes;
}

}  // namespace quarry::formats::hdf5
