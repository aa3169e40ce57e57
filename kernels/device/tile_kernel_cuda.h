// The products of tile_product.h on a GPU. The vectors are the 16 rows of a tensor core's first operand, and a tile is
// its second operand twice. Thread 4 g + t of a warp loads the columns t and t + 4 of one row, and the inputs
// of the same columns for the vectors g and g + 8. It gets the rows t and t + 4 of those two vectors, so that
// neighbouring threads store neighbouring rows. For that, its own row of the tile is g / 2 + 4 (g % 2).
#pragma once

namespace quarry {

/// sums += a b, in the layout of PTX's mma.m16n8k8.
SITE void add_warp_product(float (&sums)[4], const float (&a)[4], float b0, float b1) {
#if __CUDA_ARCH__ >= 800
  const auto bits = [](float x) { return __float_as_uint(x); };
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(bits(a[0])), "r"(bits(a[1])), "r"(bits(a[2])), "r"(bits(a[3])), "r"(bits(b0)), "r"(bits(b1)));
#else
  const unsigned lane = threadIdx.x % 32;
  ROLLED for (unsigned k = 0; k < 4; ++k) {
    UNROLL for (unsigned c = 0; c < 4; ++c) {
      const unsigned of_a = lane / 4 * 4 + k;
      const unsigned of_b = (2 * (lane % 4) + c % 2) * 4 + k;
      sums[c] = fmaf(__shfl_sync(~0U, a[c / 2], of_a), __shfl_sync(~0U, b0, of_b), sums[c]);
      sums[c] = fmaf(__shfl_sync(~0U, a[2 + c / 2], of_a), __shfl_sync(~0U, b1, of_b), sums[c]);
    }
  }
#endif
}

/// A tensor core would cut off the low bits, which would shrink every product.
SITE float rounded_to_11_bits(float x) { return __uint_as_float((__float_as_uint(x) + 0x1000U) & ~0x1fffU); }

template <class Problem>
struct TileKernel {
  static constexpr unsigned kWarps = Problem::kSharesSegments ? kBlockWarps : 1;
  static constexpr unsigned kThreads = 32 * kWarps;

  struct Sums {
    float re[kHeldTiles][4], im[kHeldTiles][4];
  };

  SITE void operator()(unsigned thread, unsigned /*item*/) const {
    const unsigned lane = thread % 32;
    const unsigned warp = thread / 32 % kWarps;
    const auto task = problem.task(thread / kThreads / bands);
    const unsigned first_tile = thread / kThreads % bands * kHeldTiles;
    const unsigned held = min(+kHeldTiles, shape.row_tiles - first_tile);
    Sums sums{};
    ROLLED for (unsigned segment = warp; segment < task.segments; segment += kWarps) {
      const float* inputs[2] = {problem.input(task, segment, lane % 4), problem.input(task, segment, lane % 4 + 4)};
      if (__all_sync(~0U, inputs[0] == nullptr && inputs[1] == nullptr)) continue;
      add_segment(sums, task.tiles + first_tile * shape.row_stride + segment * shape.segment_stride, held, inputs,
                  lane);
    }

    const auto store = [&](unsigned tile, unsigned c, Number<float> sum) {
      const unsigned nth_rhs = lane / 4 + c / 2 * 8;
      if (tile >= held || nth_rhs >= shape.rhs_count) return;
      problem.store(task, (first_tile + tile) * kTileSide + lane % 4 + c % 2 * 4, shape.rhs[nth_rhs], sum);
    };
    if constexpr (kWarps == 1) {
      UNROLL for (unsigned i = 0; i < 4 * kHeldTiles; ++i)
          store(i / 4, i % 4, {sums.re[i / 4][i % 4], sums.im[i / 4][i % 4]});
    } else {
      static_assert(kWarps == 4);
      __shared__ Number<float> shares[kWarps][4 * kHeldTiles][32];
      UNROLL for (unsigned i = 0; i < 4 * kHeldTiles; ++i)
          shares[warp][i][lane] = {sums.re[i / 4][i % 4], sums.im[i / 4][i % 4]};
      __syncthreads();
      UNROLL for (unsigned tile = 0; tile < kHeldTiles; ++tile) {
        Number<float> sum{};
        UNROLL for (const auto& share : shares)
            sum = {sum.re + share[4 * tile + warp][lane].re, sum.im + share[4 * tile + warp][lane].im};
        store(tile, warp, sum);
      }
    }
  }

  /// What a thread loads for one tile in depth.
  struct Operands {
    Number<float> inputs[2][2];
    Number<HalfReal> entries[kHeldTiles][2];
  };

  SITE void add_segment(Sums& sums, const Tile* tiles, unsigned held, const float* const (&inputs)[2],
                        unsigned lane) const {
    const unsigned row = lane / 8 + lane / 4 % 2 * 4;
    const auto load = [&](unsigned depth) {
      Operands operands{};
      UNROLL for (unsigned k = 0; k < 2; ++k) {
        UNROLL for (unsigned half = 0; half < 2; ++half) {
          const unsigned nth_rhs = lane / 4 + 8 * half;
          if (inputs[k] == nullptr || nth_rhs >= shape.rhs_count) continue;
          const unsigned component = shape.rhs[nth_rhs] * shape.rhs_stride + depth * shape.input_stride;
          operands.inputs[k][half] = load_number(inputs[k] + component * kComponentStride);
        }
        const unsigned column = lane % 4 + 4 * k;
        UNROLL for (unsigned tile = 0; tile < kHeldTiles; ++tile) {
          const Tile& from = tiles[tile * shape.row_stride + depth * shape.depth_stride];
          if (tile >= held) continue;
          const auto* entry = Problem::kIsAdjoint ? &from.at[row][column] : &from.at[column][row];
          operands.entries[tile][k] = same_bits_as<Number<HalfReal>>(*reinterpret_cast<const unsigned*>(entry));
        }
      }
      return operands;
    };
    Operands next = load(0);
    ROLLED for (unsigned depth = 0; depth < shape.depth_tiles; ++depth) {
      const Operands now = next;
      if (depth + 1 < shape.depth_tiles) next = load(depth + 1);
      add_tiles(sums, now, held);
    }
  }

  SITE static void add_tiles(Sums& sums, const Operands& operands, unsigned held) {
    constexpr float kSign = Problem::kIsAdjoint ? -1 : 1;
    UNROLL for (unsigned k = 0; k < 2; ++k) {
      const Number<float>* v = operands.inputs[k];
      const float re[2] = {rounded_to_11_bits(v[0].re), rounded_to_11_bits(v[1].re)};
      const float im[2] = {rounded_to_11_bits(v[0].im), rounded_to_11_bits(v[1].im)};
      UNROLL for (unsigned tile = 0; tile < kHeldTiles; ++tile) {
        if (tile >= held) continue;
        const auto entry_re = static_cast<float>(operands.entries[tile][k].re);
        const auto entry_im = static_cast<float>(operands.entries[tile][k].im);
        add_warp_product(sums.re[tile], {re[0], re[1], -kSign * im[0], -kSign * im[1]}, entry_re, entry_im);
        add_warp_product(sums.im[tile], {im[0], im[1], kSign * re[0], kSign * re[1]}, entry_re, entry_im);
      }
    }
  }

  Problem problem;
  ProductShape shape;
  unsigned bands;
};

}  // namespace quarry
