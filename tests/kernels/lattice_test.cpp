#include <gtest/gtest.h>

#include <numbers>

#include "kernels/field/fft.h"
#include "kernels/field/linear_algebra.h"
#include "kernels/field/slabs.h"
#include "kernels/solver/block_algebra.h"
#include "tests/kernels/reference.h"

namespace quarry {
namespace {

using namespace reference;

TEST(Geometry, RefusesAGridOfAnotherSize) {
  EXPECT_THROW(Geometry(MPI_COMM_SELF, {4, 4, 4, 4}, {1, 1, 1, 2}), std::invalid_argument);
}

/// Lane l of a pack must find its neighbour in lane l ^ f of the pack where lane 0 finds its own in lane f.
void expect_one_pack_and_one_flip(const Layout& layout, const Coordinate& extents, const Coordinate& offset) {
  const unsigned lanes = layout.lanes();
  const auto neighbour = [&](unsigned slot) {
    Coordinate x = layout.site(slot);
    for (int mu = 0; mu < kDirections; ++mu) x[mu] += offset[mu];
    return layout.slot(wrapped(x, extents));
  };
  for (unsigned slot = 0; slot < volume_of(extents); ++slot) {
    ASSERT_EQ(neighbour(slot), neighbour(slot - slot % lanes) ^ (slot % lanes));
  }
}

TEST(Layout, FillsEveryLaneOfAnyEvenLattice) {
  for (const Coordinate& extents : {Coordinate{2, 2, 2, 2}, {6, 6, 6, 6}, {4, 6, 10, 8}, {2, 4, 2, 6}}) {
    for (const int lanes : {1, 4, 8}) {
      const Layout layout(Geometry(MPI_COMM_SELF, extents, {1, 1, 1, 1}), lanes);
      for (const Coordinate& x : all_sites(extents)) {
        ASSERT_EQ(layout.site(layout.slot(x)), x);
        ASSERT_EQ(layout.slot(x) / lanes >= layout.packs(Sites::odd).first, (x[0] + x[1] + x[2] + x[3]) % 2 == 1);
      }
      expect_one_pack_and_one_flip(layout, extents, {1, 0, -1, 0});
      expect_one_pack_and_one_flip(layout, extents, {0, -3, 0, 1});
    }
  }
}

TEST(Slabs, CarryAFieldLargerThanOneSlabThereAndBack) {
  const WholeLattice lattice({16, 16, 6, 2});
  Field field(lattice, Sites::all, SiteType::numbers(150), 2);
  const std::vector<Number> numbers = random_numbers(lattice.local_volume() * 300, 1);
  upload(numbers, {&field, 1});
  EXPECT_TRUE(download({&field, 1}) == numbers);
}

TEST(Field, ChangesPrecisionByRoundingEachNumber) {
  for (const Coordinate& extents : {Coordinate{4, 6, 2, 4}, {3, 5, 3, 2}}) {
    const WholeLattice lattice(extents);
    Field field(lattice, Sites::all, SiteType::numbers(5));
    std::vector<Number> numbers = random_numbers(lattice.local_volume() * 5, 1);
    upload(numbers, {&field, 1});
    const Field rounded = field.copy_in(Precision::float32);
    field.assign(rounded);
    for (Number& number : numbers) number = std::complex<float>(number);
    EXPECT_TRUE(download({&rounded, 1}) == numbers);
    EXPECT_TRUE(download({&field, 1}) == numbers);
  }
}

TEST(LinearAlgebra, TreatsEachRightHandSideSeparately) {
  const WholeLattice lattice({4, 2, 6, 4});
  Field x(lattice, Sites::all, SiteType::numbers(3), 2);
  Field y = Field::like(x);
  const std::vector<Number> xs = random_numbers(lattice.local_volume() * 6, 1);
  const std::vector<Number> ys = random_numbers(xs.size(), 2);
  upload(xs, {&x, 1});
  upload(ys, {&y, 1});

  const Numbers a{0.5, -2};
  Numbers dots(2);
  Numbers norms(2);
  std::vector<double> slices(4);
  for (std::size_t i = 0; i < xs.size(); ++i) {
    dots[i / 3 % 2] += (std::conj(xs[i]) * ys[i]).real();
    norms[i / 3 % 2] += std::norm(ys[i] + a[i / 3 % 2] * xs[i]);
    slices[4 * i / xs.size()] += std::norm(xs[i]);
  }
  for (int s = 0; s < 2; ++s) EXPECT_NEAR(real_dot(x, y)[s], dots[s], 1e-11);
  for (int t = 0; t < 4; ++t) EXPECT_NEAR(norm2_by_time(x)[t], slices[t], 1e-11);
  axpby(y, a, x, 1);
  const Numbers found = norm2(y);
  for (int s = 0; s < 2; ++s) EXPECT_NEAR(found[s], norms[s], 1e-10);
}

TEST(LinearAlgebra, IsComplexInBothPrecisions) {
  const WholeLattice lattice({4, 2, 6, 4});
  const std::vector<Number> xs = random_numbers(lattice.local_volume() * 6, 1);
  const std::vector<Number> ys = random_numbers(xs.size(), 2);
  const std::array<Number, 2> a{{{0.5, 1}, {-2, 0.25}}};
  std::array<Number, 2> expected{};
  for (std::size_t i = 0; i < xs.size(); ++i) expected[i / 3 % 2] += std::conj(ys[i]) * (ys[i] + a[i / 3 % 2] * xs[i]);

  for (const auto& [precision, rounding] : {std::pair{Precision::float64, 1e-11}, {Precision::float32, 1e-3}}) {
    Field x({&lattice, Sites::all, SiteType::colour_vector(3), precision}, 2);
    Field y = Field::like(x);
    upload(xs, {&x, 1});
    upload(ys, {&y, 1});
    Field sum = y.copy();
    caxpy(sum, {Numbers{a[0].real(), a[1].real()}, Numbers{a[0].imag(), a[1].imag()}}, x);
    const ComplexScalars found = dot(y, sum);
    for (int rhs = 0; rhs < 2; ++rhs)
      EXPECT_LT(std::abs(Number(found.re[rhs], found.im[rhs]) - expected[rhs]), rounding);
  }
}

TEST(LinearAlgebra, ScalesASumOnceHoweverManyFieldsItAdds) {
  const WholeLattice lattice({4, 2, 2, 4});
  Field x(lattice, Sites::all, SiteType::colour_vector(3));
  upload(random_numbers(lattice.local_volume() * 3, 1), {&x, 1});
  for (const int count : {2, 11}) {
    Field sum = x.copy();
    add_multiples(sum, std::vector(count, ComplexScalars{1, 0}), std::vector<const Field*>(count, &x), kAllRhs, -0.5);
    EXPECT_NEAR(real_dot(x, sum)[0] / norm2(x)[0], count - 0.5, 1e-13);
  }
}

TEST(LinearAlgebra, In16BitsKeepsEachSiteToItsOwnScale) {
  const WholeLattice lattice({4, 2, 6, 4});
  for (const int n : {2, 3, 4}) {
    for (const SiteType type : {SiteType::colour_vector(n), SiteType::spinor(n, 2)}) {
      std::vector<Number> numbers = random_numbers(lattice.local_volume() * type.components(), 1);
      const auto size = [&](std::size_t i) {
        return std::pow(10.0, 10 - static_cast<int>(i / type.components() % 30));
      };
      for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] *= i < 2U * type.components() ? 0 : size(i);
      Field x(lattice, Sites::all, type);
      upload(numbers, {&x, 1});
      const Field rounded = x.copy_in(Precision::fixed16);
      Field sum = rounded.copy();
      caxpy(sum, {1, 2}, rounded);
      const Field found = sum.copy_in(Precision::float64);
      const std::vector<Number> sums = download({&found, 1});
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        ASSERT_LE(std::abs(sums[i] - Number(2, 2) * numbers[i]), numbers[i] == 0.0 ? 0 : 5e-4 * size(i)) << i;
      }
      EXPECT_NEAR(dot(rounded, sum).im[0] / norm2(x)[0], 2, 1e-4);
    }
  }
}

TEST(BlockAlgebra, AgreesWithPlainSums) {
  const WholeLattice lattice({4, 6, 6, 8});
  const std::vector<Number> xs = random_numbers(lattice.local_volume() * 3 * 7, 1);
  const std::vector<Number> ys = random_numbers(lattice.local_volume() * 3 * 14, 2);
  DenseMatrix expected = DenseMatrix::Zero(7, 14);
  for (std::size_t i = 0; i < ys.size(); ++i) {
    for (int row = 0; row < 7; ++row)
      expected(row, static_cast<int>(i / 3 % 14)) += std::conj(xs[i / 42 * 21 + 3 * row + i % 3]) * ys[i];
  }
  for (const auto& [precision, rounding] : {std::pair{Precision::float64, 1e-12}, {Precision::float32, 1e-6}}) {
    Field x({&lattice, Sites::all, SiteType::colour_vector(3), precision}, 7);
    Field y(x.shape(), 14);
    upload(xs, {&x, 1});
    upload(ys, {&y, 1});
    const double bound = norm2(x)[0];
    EXPECT_LT((gram(x, y, bound) - expected).cwiseAbs().maxCoeff(), rounding * bound);
    // This takes from y its projection on x.
    multiply(y, x, -solve_positive(hermitian_gram(x, x, bound), expected), &y);
    EXPECT_LT(gram(x, y, bound).cwiseAbs().maxCoeff(), rounding * bound);
  }
}

TEST(LinearAlgebra, RefusesFieldsOfAnotherSiteTypeWithAsManyNumbers) {
  const WholeLattice lattice({2, 2, 2, 2});
  Field spinor = Field::zero({&lattice, Sites::all, SiteType::spinor(4)});
  const Field matrix = Field::zero({&lattice, Sites::all, SiteType::colour_matrix(4)});
  EXPECT_THROW(axpby(spinor, 1, matrix, 1), std::logic_error);
  EXPECT_THROW(real_dot(spinor.checkerboard(Sites::even), spinor.checkerboard(Sites::odd)), std::logic_error);
}

TEST(Field, SharesItsMemoryWithItsCheckerboards) {
  // The even and odd halves meet in the middle of one of a GPU's interleaved runs of 32 sites.
  const WholeLattice lattice({2, 2, 6, 6});
  Field field(lattice, Sites::all, SiteType::numbers(1), 2);
  std::vector<Number> numbers = random_numbers(2 * lattice.local_volume(), 1);
  upload(numbers, {&field, 1});
  Field odd = field.checkerboard(Sites::odd);
  Field doubled = odd.copy();
  axpby(doubled, 1, odd, 1);
  odd.assign(doubled);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const Coordinate x = coordinate_of(i / 2, lattice.extents());
    numbers[i] *= 1 + (x[0] + x[1] + x[2] + x[3]) % 2;
  }
  EXPECT_TRUE(download({&field, 1}) == numbers);
}

TEST(Fft, AgreesWithTheDefiningSum) {
  const Coordinate extents{4, 6, 2, 8};
  const WholeLattice lattice(extents);
  Field field(lattice, Sites::all, SiteType::numbers(2));
  const std::vector<Number> numbers = random_numbers(2 * lattice.local_volume(), 3);
  upload(numbers, {&field, 1});
  Fft(field.shape()).transform(field, FftSign::forward);
  const std::vector<Number> found = download({&field, 1});

  for (std::size_t i = 0; i < found.size(); i += 7) {
    const Coordinate n = coordinate_of(i / 2, extents);
    Number expected = 0;
    for (const Coordinate& x : all_sites(extents)) {
      double turns = 0;
      for (int mu = 0; mu < kDirections; ++mu) turns += 1.0 * n[mu] * x[mu] / extents[mu];
      expected += std::polar(1.0, -2 * std::numbers::pi * turns) * numbers[2 * index_of(x, extents) + i % 2];
    }
    ASSERT_LT(std::abs(found[i] - expected), 1e-11) << i;
  }
}

}  // namespace
}  // namespace quarry
