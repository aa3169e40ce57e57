#if __has_include(<Random123/philox.h>)
#include <Random123/philox.h>
#endif
#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <random>

#include "tests/kernels/probes.h"
#include "tests/kernels/reference.h"

namespace quarry {
namespace {

using namespace reference;

TEST(Elementary, LogarithmAgreesWithTheLibrary) {
  std::mt19937_64 engine(1);
  std::uniform_real_distribution<double> exponent(-40, 3);
  std::vector<double> x{1, 1 - 0x1p-33, 0x1p-33, std::numbers::sqrt2, std::numbers::sqrt2 / 2, 1e300, 1e-300, 2};
  while (x.size() < 10000) x.push_back(std::exp2(exponent(engine)));
  const std::vector<double> found = probes::logarithms(x, Precision::float64);
  for (std::size_t i = 0; i < x.size(); ++i) ASSERT_NEAR(found[i], std::log(x[i]), 6e-16 * std::abs(found[i])) << x[i];
}

TEST(Elementary, UnitPhaseAgreesWithTheLibrary) {
  std::vector<double> turns;
  for (int i = -2000; i < 2000; ++i) turns.push_back(i / 1000.0);
  const std::vector<double> found = probes::unit_phases(turns, Precision::float64);
  for (std::size_t i = 0; i < turns.size(); ++i) {
    const long double angle = 2 * std::numbers::pi_v<long double> * turns[i];
    ASSERT_NEAR(found[2 * i], std::cos(angle), 3e-16) << turns[i];
    ASSERT_NEAR(found[2 * i + 1], std::sin(angle), 3e-16) << turns[i];
  }
}

TEST(Elementary, FunctionsAreGoodToSinglePrecision) {
  std::vector<double> x;
  for (int i = 1; i <= 4096; ++i) x.push_back(i / 4096.0);
  const std::vector<double> logarithms = probes::logarithms(x, Precision::float32);
  const std::vector<double> phases = probes::unit_phases(x, Precision::float32);
  for (std::size_t i = 0; i < x.size(); ++i) {
    ASSERT_NEAR(logarithms[i], std::log(x[i]), 3e-7 * std::abs(logarithms[i])) << x[i];
    ASSERT_LT(std::abs(Number(phases[2 * i], phases[2 * i + 1]) - std::polar(1.0, 2 * std::numbers::pi * x[i])), 2e-7)
        << x[i];
  }
}

TEST(Elementary, TurnsOfInvertsUnitPhase) {
  std::vector<double> turns{0, 1e-20, 0.5 - 1e-9, -0.5 + 1e-9};
  for (int i = -498; i < 498; ++i) turns.push_back(i / 1000.0);
  const std::vector<double> found = probes::turns_again(turns);
  for (std::size_t i = 0; i < turns.size(); ++i) ASSERT_NEAR(found[i], turns[i], 4e-16 * std::abs(turns[i]));
}

// conda-forge has no Random123 package.
#if __has_include(<Random123/philox.h>)
TEST(Philox, AgreesWithRandom123) {
  std::mt19937 engine(2);
  const auto word = [&] { return static_cast<std::uint32_t>(engine()); };
  for (int i = 0; i < 50; ++i) {
    const r123::Philox4x32::ctr_type counter{{word(), word(), word(), word()}};
    const r123::Philox4x32::key_type key{{word(), word()}};
    const auto expected = r123::Philox4x32()(counter, key);
    EXPECT_EQ(
        probes::philox_words({counter[0], counter[1], counter[2], counter[3]}, std::uint64_t{key[1]} << 32 | key[0]),
        (std::array{expected[0], expected[1], expected[2], expected[3]}));
  }
}
#endif

std::vector<double> wild_terms(std::size_t count, double decades) {
  std::mt19937_64 engine(3);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> terms(count);
  for (double& term : terms) term = uniform(engine) * std::pow(10, decades * uniform(engine));
  return terms;
}

TEST(Sums, DoNotDependOnTheOrderOfTheirTerms) {
  const WholeLattice lattice({8, 6, 4, 10});
  std::mt19937_64 engine(4);
  for (const double decades : {0, 6, 30, 300}) {
    std::vector<double> terms = wild_terms(lattice.local_volume(), decades);
    const double first = probes::sum_over_sites(lattice, terms);
    long double plain = 0;
    for (const double term : terms) plain += term;
    EXPECT_NEAR(first / plain, 1, 1e-15);
    for (int round = 0; round < 5; ++round) {
      std::ranges::shuffle(terms, engine);
      EXPECT_EQ(probes::sum_over_sites(lattice, terms), first);
    }
  }
}

TEST(Sums, KeepSmallTermsBesideLargeOnesThatCancel) {
  const WholeLattice lattice({4, 4, 4, 4});
  std::vector<double> terms(256, 0x1p-30);
  terms[3] = 0x1p40;
  terms[200] = -0x1p40;
  EXPECT_EQ(probes::sum_over_sites(lattice, terms), 254 * 0x1p-30);
  EXPECT_EQ(probes::sum_over_sites(lattice, std::vector<double>(256, 0)), 0);
  EXPECT_EQ(probes::sum_over_sites(lattice, std::vector<double>(256, 0x1p-1060)), 0x1p-1052);
}

TEST(Sums, PropagateWhatIsNotFinite) {
  const WholeLattice lattice({4, 4, 4, 4});
  for (const double poison : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
    for (const int at : {0, 101, 255}) {
      std::vector<double> terms = wild_terms(256, 20);
      terms[at] = poison;
      EXPECT_TRUE(std::isnan(probes::sum_over_sites(lattice, terms)));
    }
  }
}

TEST(Buffer, ReusesAnIdleBlockAndCountsItsPeak) {
  release_cached_memory();
  const std::size_t before = peak_memory();
  const void* first = Buffer(1 << 20).data();
  const Buffer again(1 << 20);
  EXPECT_EQ(again.data(), first);
  EXPECT_EQ(peak_memory() - before, 1 << 20);
}

}  // namespace
}  // namespace quarry
