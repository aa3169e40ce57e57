// The products of tile_product.h on a CPU. A column of a tile fills 512 bits, with real and imaginary parts in turn. It
// is multiplied by the real and by the imaginary part of an input, into two sums that are combined at the end.
#pragma once

#include <algorithm>

namespace quarry {

#if defined(QUARRY_AVX2) && defined(__AVX512DQ__)
using TileColumn = TwoFloats;
/// The vectors whose sums fit in the registers.
inline constexpr unsigned kHeldRhs = 6;

SITE TileColumn add_scaled_column(TileColumn sum, float factor, TileColumn column) {
  return _mm512_fmadd_ps(_mm512_set1_ps(factor), column, sum);
}
#else
using TileColumn = Complex<Floats>;
inline constexpr unsigned kHeldRhs = 3;

SITE TileColumn add_scaled_column(const TileColumn& sum, float factor, const TileColumn& column) {
  return fused(factor - Floats{}, column, sum);
}
#endif

/// Converts eight complex numbers to single precision.
SITE TileColumn expanded_column(HalfWords words) {
#if defined(QUARRY_AVX2) && defined(__AVX512DQ__)
  return _mm512_maskz_cvtph_ps(0xffff, same_bits_as<__m256i>(words));
#elif defined(QUARRY_AVX2) && defined(__F16C__)
  const auto bits = same_bits_as<__m256i>(words);
  return {_mm256_cvtph_ps(_mm256_castsi256_si128(bits)), _mm256_cvtph_ps(_mm256_extracti128_si256(bits, 1))};
#else
  const auto halves = same_bits_as<std::array<HalfReal, 2 * kTileSide> >(words);
  std::array<float, 2 * kTileSide> reals{};
  std::ranges::copy(halves, reals.begin());
  return same_bits_as<TileColumn>(reals);
#endif
}

/// Three perfect shuffles transpose an 8 x 8 matrix.
SITE void transpose(HalfWords (&rows)[kTileSide]) {
  UNROLL for (int round = 0; round < 3; ++round) {
    HalfWords mixed[kTileSide];
    UNROLL for (unsigned i = 0; i < kTileSide / 2; ++i) {
      mixed[2 * i] = __builtin_shufflevector(rows[i], rows[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      mixed[2 * i + 1] = __builtin_shufflevector(rows[i], rows[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
    UNROLL for (unsigned i = 0; i < kTileSide; ++i) rows[i] = mixed[i];
  }
}

template <class Problem>
struct TileKernel {
  static constexpr unsigned kThreads = 1;
  /// The tiles in depth whose inputs are gathered at once.
  static constexpr unsigned kGatheredTiles = 8;

  /// The sums of one row tile: for each vector, those with its real parts and with its imaginary parts.
  using Sums = TileColumn[kMaxProductRhs][2];
  using Inputs = Number<float>[kGatheredTiles * kTileSide][kMaxProductRhs];

  SITE void operator()(unsigned index, unsigned /*item*/) const {
    const auto task = problem.task(index / bands);
    const unsigned first_tile = index % bands * kHeldTiles;
    const unsigned held = std::min(kHeldTiles, shape.row_tiles - first_tile);
    Sums sums[kHeldTiles];
    for (unsigned tile = 0; tile < held; ++tile) std::fill_n(sums[tile][0], 2 * shape.rhs_count, TileColumn{});

    for (unsigned segment = 0; segment < task.segments; ++segment) {
      std::array<const float*, kTileSide> starts{};
      for (unsigned i = 0; i < kTileSide; ++i) starts[i] = problem.input(task, segment, i);
      if (starts == decltype(starts){}) continue;
      const Tile* tiles = task.tiles + first_tile * shape.row_stride + segment * shape.segment_stride;
      for (unsigned first = 0; first < shape.depth_tiles; first += kGatheredTiles) {
        const unsigned depth = std::min(+kGatheredTiles, shape.depth_tiles - first);
        Inputs inputs;
        gather(inputs, starts, first, depth);
        for (unsigned tile = 0; tile < held; ++tile) {
          add_tiles(sums[tile], tiles + tile * shape.row_stride + first * shape.depth_stride, depth, inputs);
        }
      }
    }

    for (unsigned tile = 0; tile < held; ++tile) store(task, first_tile + tile, sums[tile]);
  }

  SITE void gather(Inputs& inputs, const std::array<const float*, kTileSide>& starts, unsigned first,
                   unsigned depth) const {
    static constexpr float kZero[kImaginaryStride + 1]{};
    for (unsigned nth_rhs = 0; nth_rhs < shape.rhs_count; ++nth_rhs) {
      for (unsigned tile = 0; tile < depth; ++tile) {
        const unsigned component = shape.rhs[nth_rhs] * shape.rhs_stride + (first + tile) * shape.input_stride;
        UNROLL for (unsigned i = 0; i < kTileSide; ++i) {
          inputs[tile * kTileSide + i][nth_rhs] =
              load_number(starts[i] == nullptr ? kZero : starts[i] + component * kComponentStride);
        }
      }
    }
  }

  SITE void add_tiles(Sums& sums, const Tile* tiles, unsigned depth, const Inputs& inputs) const {
    TileColumn columns[kGatheredTiles * kTileSide];
    for (unsigned tile = 0; tile < depth; ++tile) {
      const Tile& from = tiles[tile * shape.depth_stride];
      HalfWords words[kTileSide];
      UNROLL for (unsigned i = 0; i < kTileSide; ++i) {
        words[i] = same_bits_as<HalfWords>(from.at[i]);
        if (i % 2 == 0) __builtin_prefetch((&from + shape.segment_stride)->at[i], 0, 2);
      }
      if (Problem::kIsAdjoint) transpose(words);
      UNROLL for (unsigned i = 0; i < kTileSide; ++i) columns[tile * kTileSide + i] = expanded_column(words[i]);
    }
    unsigned done = 0;
    for (; done + kHeldRhs <= shape.rhs_count; done += kHeldRhs)
      add_columns<kHeldRhs>(sums, done, columns, depth, inputs);
    for (; done + 2 <= shape.rhs_count; done += 2) add_columns<2>(sums, done, columns, depth, inputs);
    if (done < shape.rhs_count) add_columns<1>(sums, done, columns, depth, inputs);
  }

  template <unsigned Count>
  SITE static void add_columns(Sums& sums, unsigned first, const TileColumn* columns, unsigned depth,
                               const Inputs& inputs) {
    TileColumn held[Count][2];
    UNROLL for (unsigned i = 0; i < 2 * Count; ++i) held[i / 2][i % 2] = sums[first + i / 2][i % 2];
    for (unsigned k = 0; k < depth * kTileSide; ++k) {
      UNROLL for (unsigned i = 0; i < Count; ++i) {
        held[i][0] = add_scaled_column(held[i][0], inputs[k][first + i].re, columns[k]);
        held[i][1] = add_scaled_column(held[i][1], inputs[k][first + i].im, columns[k]);
      }
    }
    UNROLL for (unsigned i = 0; i < 2 * Count; ++i) sums[first + i / 2][i % 2] = held[i / 2][i % 2];
  }

  template <class Task>
  SITE void store(const Task& task, unsigned tile, const Sums& sums) const {
    constexpr float kSign = Problem::kIsAdjoint ? -1 : 1;
    for (unsigned i = 0; i < kTileSide; ++i) {
      for (unsigned nth_rhs = 0; nth_rhs < shape.rhs_count; ++nth_rhs) {
        const auto* of_re = reinterpret_cast<const Number<float>*>(&sums[nth_rhs][0]) + i;
        const auto* of_im = reinterpret_cast<const Number<float>*>(&sums[nth_rhs][1]) + i;
        problem.store(task, tile * kTileSide + i, shape.rhs[nth_rhs],
                      {of_re->re - kSign * of_im->im, of_im->re + kSign * of_re->im});
      }
    }
  }

  Problem problem;
  ProductShape shape;
  unsigned bands;
};

}  // namespace quarry
