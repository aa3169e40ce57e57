#include "kernels/field/block_kernels.h"

#include "kernels/field/kernel.h"

namespace quarry {
namespace {

/// A number below 2^51 that is added to this is rounded to an integer, which the low bits of the sum then hold.
constexpr double kRounder = 0x1.8p52;
/// The integer that stands for a bound.
constexpr double kUnitsOfBound = 0x1p49;

/// Adds all lanes, or all threads of a warp, to an integer that other threads add to as well.
SITE void add_across_sites(std::uint64_t* total, Words terms) {
#ifdef __CUDACC__
  UNROLL for (int distance = 16; distance > 0; distance /= 2) terms += __shfl_xor_sync(~0U, terms, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(reinterpret_cast<unsigned long long*>(total), terms);
#else
  __atomic_fetch_add(total, terms[0] + terms[1] + terms[2] + terms[3], __ATOMIC_RELAXED);
#endif
}

/// Each call sums one square of the matrix over several packs.
template <class P>
struct GramKernel {
  static constexpr unsigned kSide = 4;
  static constexpr unsigned kPacksEach = 32;

  SITE void operator()(unsigned index, unsigned square) const {
    const unsigned first_row = square % row_squares * kSide;
    const unsigned first_column = square / row_squares * kSide;
    if (upper_only && first_row > first_column) return;
    Words sums[kSide][kSide][2]{};
    const unsigned first = index / kInterleaved * kInterleaved * kPacksEach + index % kInterleaved;
    ROLLED for (unsigned i = 0; i < kPacksEach; ++i) {
      if (first + i * kInterleaved >= packs.count) break;
      add_pack(sums, packs.first + first + i * kInterleaved, first_row, first_column);
    }
    UNROLL for (unsigned entry = 0; entry < 2 * kSide * kSide; ++entry) {
      const unsigned i = entry / 2 % kSide;
      const unsigned j = entry / 2 / kSide;
      if (first_row + i >= x.rhs_count || first_column + j >= y.rhs_count) continue;
      add_across_sites(totals + 2 * ((first_column + j) * x.rhs_count + first_row + i) + entry % 2,
                       sums[i][j][entry % 2]);
    }
  }

  SITE void add_pack(Words (&sums)[kSide][kSide][2], unsigned pack, unsigned first_row, unsigned first_column) const {
    const auto within = [](unsigned rhs, unsigned count) { return rhs < count ? rhs : count - 1; };
    Complex<P> terms[kSide][kSide]{};
    for (unsigned c = 0; c < x.components; ++c) {
      Complex<P> left[kSide];
      UNROLL for (unsigned i = 0; i < kSide; ++i) left[i] = conj(x.load(pack, within(first_row + i, x.rhs_count), c));
      UNROLL for (unsigned j = 0; j < kSide; ++j) {
        const Complex<P> right = y.load(pack, within(first_column + j, y.rhs_count), c);
        UNROLL for (unsigned i = 0; i < kSide; ++i) terms[i][j] = fused(left[i], right, terms[i][j]);
      }
    }
    UNROLL for (unsigned j = 0; j < kSide; ++j) {
      const Doubles scale = splat(scales.at[within(first_column + j, y.rhs_count)]);
      const auto add = [&](Words& sum, P term) INLINED {
        UNROLL for (int part = 0; part < kWideParts<P>; ++part) {
          sum += same_bits_as<Words>(fused(widened(term, part), scale, splat(kRounder))) -
                 same_bits_as<std::uint64_t>(+kRounder);
        }
      };
      UNROLL for (unsigned i = 0; i < kSide; ++i) {
        add(sums[i][j][0], terms[i][j].re);
        add(sums[i][j][1], terms[i][j].im);
      }
    }
  }

  View<Complex<P>> x, y;
  PackSet packs;
  Scalars scales;
  std::uint64_t* totals;
  unsigned row_squares;
  bool upper_only;
};

template <class P>
void sum_gram(const Buffer& totals, const Field& x, const Field& y, const Scalars& scales, bool upper_only) {
  using Kernel = GramKernel<P>;
  const auto squares = [](const Field& field) { return (field.rhs_count() + Kernel::kSide - 1) / Kernel::kSide; };
  constexpr unsigned kRun = kInterleaved * Kernel::kPacksEach;
  for_each_index<kIsDouble<P> ? 2 : 3>((x.packs().count + kRun - 1) / kRun * kInterleaved, squares(x) * squares(y),
                                       Kernel{view<Complex<P>>(x), view<Complex<P>>(y), x.packs(), scales,
                                              totals.as<std::uint64_t>(), squares(x), upper_only});
}

/// Writes up to kMaxBlock columns of `out`, from `first` on.
template <class P>
void multiply_columns(Field& out, const Field& x, const std::complex<double>* matrix, const Field* y, unsigned first) {
  const auto to = view<Complex<P>>(out);
  const auto in = view<Complex<P>>(x);
  const auto added = y != nullptr ? view<Complex<P>>(*y) : View<Complex<P>>{};
  const unsigned columns = std::min<unsigned>(kMaxBlock, to.rhs_count - first);
  std::array<std::array<Number<Scalar<P>>, kMaxBlock>, kMaxBlock> factors{};
  for (unsigned j = 0; j < columns; ++j) {
    for (unsigned i = 0; i < in.rhs_count; ++i) {
      const std::complex<Scalar<P>> entry(matrix[(first + j) * in.rhs_count + i]);
      factors.at(i)[j] = {entry.real(), entry.imag()};
    }
  }
  for_each_pack(
      out.packs(), to.components, SITE_LAMBDA(unsigned pack, unsigned c) {
        Complex<P> sums[kMaxBlock];
        Complex<P> row[kMaxBlock];
        UNROLL for (unsigned j = 0; j < kMaxBlock; ++j) {
          sums[j] = added.data != nullptr && j < columns ? added.load(pack, first + j, c) : Complex<P>{};
          row[j] = j < in.rhs_count ? in.load(pack, j, c) : Complex<P>{};
        }
        UNROLL for (unsigned i = 0; i < kMaxBlock; ++i) {
          if (i >= in.rhs_count) break;
          UNROLL for (unsigned j = 0; j < kMaxBlock; ++j) {
            sums[j] = fused(Complex<P>{factors[i][j].re - P{}, factors[i][j].im - P{}}, row[i], sums[j]);
          }
        }
        UNROLL for (unsigned j = 0; j < kMaxBlock; ++j) {
          if (j < columns) to.store(sums[j], pack, first + j, c);
        }
      });
}

}  // namespace

void gram_entries(std::complex<double>* matrix, const Field& x, const Field& y, const Scalars& bounds,
                  bool upper_only) {
  const Packing& packing = x.packing();
  if (x.shape() != y.shape() || packing.distinct_lanes != packing.lanes) {
    throw std::logic_error("a Gram matrix needs like fields, on a lattice with even extents");
  }
  const Scalars scales = bounds.map([](double bound) { return bound > 0 ? kUnitsOfBound / bound : 0; });
  std::vector<std::int64_t> sums(std::size_t{2} * x.rhs_count() * y.rhs_count());
  const Buffer totals(sums.size() * sizeof(std::int64_t));
  device::zero(totals.data(), totals.bytes());
  with_pack(x.precision(), [&]<class P>(P) { sum_gram<P>(totals, x, y, scales, upper_only); });
  device::copy(sums.data(), totals.data(), totals.bytes());
  MPI_Allreduce(MPI_IN_PLACE, sums.data(), mpi_count(sums.size()), MPI_INT64_T, MPI_SUM, x.lattice().geometry().ranks);
  for (std::size_t entry = 0; entry < sums.size() / 2; ++entry) {
    const double unit = bounds.at[entry / x.rhs_count()] / kUnitsOfBound;
    matrix[entry] = {unit * static_cast<double>(sums[2 * entry]), unit * static_cast<double>(sums[2 * entry + 1])};
  }
}

void multiply_block(Field& out, const Field& x, const std::complex<double>* matrix, const Field* y) {
  if (out.shape() != x.shape()) throw std::logic_error("right-hand sides were mixed between unlike fields");
  for (int first = 0; first < out.rhs_count(); first += kMaxBlock) {
    with_pack(x.precision(), [&]<class P>(P) { multiply_columns<P>(out, x, matrix, y, first); });
  }
}

}  // namespace quarry
