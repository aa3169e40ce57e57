// Many small products of a complex matrix in half precision with up to 16 vectors in single precision. Multigrid's
// transfers and coarse operators are such products. A GPU does them on its tensor cores, which round the vectors to 11
// bits. Sums are in single precision, in an order that depends on neither the other vectors nor the other products.
//
// A matrix is made of 8 x 8 tiles. Its columns come in segments, and each segment's inputs may lie somewhere else:
//
//                 segment 0     segment 1
//               +------+------+------+------+
//   row tile 0  | tile | tile | tile | tile |     here each segment has two tiles in depth
//   row tile 1  | tile | tile | tile | tile |
//               +------+------+------+------+
//
// A kernel describes its products by a type with these members:
//
//   kIsAdjoint             whether each tile is read as its adjoint
//   kSharesSegments        whether a GPU should share a product's segments among several warps
//   task(index)            returns a struct that has `tiles` and `segments`, and anything else that the next two need
//   input(task, segment, i)         the real part that column i of the segment's first tile multiplies, or null for 0
//   store(task, row, rhs, number)
#pragma once

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

#include "kernels/device/joined.h"
#include "kernels/device/loop.h"
#include "kernels/device/view.h"

namespace quarry {

inline constexpr unsigned kTileSide = 8;
inline constexpr unsigned kMaxProductRhs = 16;

#ifdef __CUDACC__
using HalfReal = __half;
#else
using HalfReal = _Float16;
#endif

struct alignas(32) Tile {
  SITE void set(unsigned row, unsigned column, float re, float im) {
    at[column][row] = {static_cast<HalfReal>(re), static_cast<HalfReal>(im)};
  }

  Number<HalfReal> at[kTileSide][kTileSide];
};

/// The distance in floats between a site's components, and between a number's two parts.
inline constexpr unsigned kComponentStride = 2 * kLanes<Floats> * kInterleaved;
inline constexpr unsigned kImaginaryStride = kLanes<Floats>;

/// The real part of one number of a field.
SITE float* number_at(const View<Complex<Floats>>& field, unsigned slot, unsigned rhs, unsigned component) {
  return reinterpret_cast<float*>(field.address(slot / kLanes<Floats>, rhs, component)) + slot % kLanes<Floats>;
}

SITE Number<float> load_number(const float* real) {
  if constexpr (kOnGpu) return *reinterpret_cast<const Number<float>*>(real);
  return {real[0], real[kImaginaryStride]};
}

SITE void store_number(float* real, Number<float> z) {
  if constexpr (kOnGpu) {
    *reinterpret_cast<Number<float>*>(real) = z;
  } else {
    real[0] = z.re;
    real[kImaginaryStride] = z.im;
  }
}

/// What all products of one launch share.
struct ProductShape {
  unsigned row_tiles, depth_tiles;
  /// In tiles.
  unsigned row_stride, depth_stride, segment_stride;
  /// In components: from the inputs of one tile to those of the next in depth, and to those of the next vector.
  unsigned input_stride, rhs_stride = 0;
  std::array<std::uint8_t, kMaxProductRhs> rhs{};
  unsigned rhs_count = 0;
};

/// A thread, or on a GPU a warp, holds the sums of so many row tiles.
inline constexpr unsigned kHeldTiles = 6;

template <class Problem>
struct TileKernel;

}  // namespace quarry

#ifdef __CUDACC__
#include "kernels/device/tile_kernel_cuda.h"
#else
#include "kernels/device/tile_kernel_cpu.h"
#endif

namespace quarry {

template <class Problem>
void for_each_product(unsigned count, const ProductShape& shape, const Problem& problem) {
  using Kernel = TileKernel<Problem>;
  const unsigned bands = (shape.row_tiles + kHeldTiles - 1) / kHeldTiles;
  if (shape.rhs_count > 0) for_each_index<4>(count * bands * Kernel::kThreads, 1, Kernel{problem, shape, bands});
}

}  // namespace quarry
