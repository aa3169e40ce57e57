// A heavy quark's propagator must be right on every time slice, however far it has decayed.
#include <gtest/gtest.h>

#include <cmath>

#include "kernels/measure/three_point.h"
#include "tests/kernels/plain_quarks.h"
#include "tests/kernels/plain_spinors.h"

namespace quarry {
namespace {

using namespace reference;

class HeavyQuark : public testing::TestWithParam<int> {
 protected:
  static constexpr int kSlices = 64;
  using Numbers = std::vector<Number>;

  template <class Operator>
  std::vector<Propagator> solve(Operator& m, const Inversion& inversion) {
    std::vector<Propagator> all;
    report_ = invert(m, inversion, [&](int, int, Propagator found) { all.push_back(std::move(found)); }, no_progress);
    return all;
  }

  static double norm_of_slice(const Numbers& x, int t) {
    const std::size_t size = x.size() / kSlices;
    double sum = 0;
    for (std::size_t i = t * size; i < (t + 1) * size; ++i) sum += std::norm(x[i]);
    return std::sqrt(sum);
  }

  /// The largest |M x| / |x| of a slice without a source, by a plain loop. It bounds that slice's relative error.
  static double worst_slice(const Numbers& mx, const Numbers& x, int source_time) {
    double worst = 0;
    for (int t = 0; t < kSlices; ++t) {
      if (t != source_time) worst = std::max(worst, norm_of_slice(mx, t) / norm_of_slice(x, t));
    }
    return worst;
  }

  /// Returns worst_slice for the last column of a Wilson propagator, relative to the diagonal 4 + mass.
  [[nodiscard]] double worst_wilson_slice(const Field& columns, const WilsonAction& action, double mass,
                                          int source_time) const {
    Field column(columns.shape());
    copy_rhs(column, 0, columns, columns.rhs_count() - 1, 1);
    const Numbers x = download({&column, 1});
    return worst_slice(plain_wilson(u_, action, mass, x), x, source_time) / (4 + mass);
  }

  const int n_ = GetParam();
  const WholeLattice lattice_{{2, 2, 2, kSlices}};
  GaugeField u_ = thermalised(lattice_, {n_});
  InversionReport report_;
};

TEST_P(HeavyQuark, FreeStaggeredPionFollowsItsFormulaForSeveralMasses) {
  set_cold(u_);
  for (const int sign : {1, -1}) {
    StaggeredFermion d(u_, {.boundary = {1, 1, 1, sign}});
    const std::vector<double> masses{3, 0.02, 0.8};
    const std::vector<Propagator> found = solve(d, {masses});
    for (std::size_t i = 0; i < masses.size(); ++i) {
      // Only D_t is left, and sinh E = m. An antiperiodic propagator vanishes on the middle slice.
      const double energy = std::asinh(masses[i]);
      const double norm = 2 * std::cosh(energy) * (1 - sign * std::exp(-energy * kSlices));
      for (int t = 0; t < kSlices; ++t) {
        const double forward = std::exp(-energy * t) / norm;
        const double x = forward + sign * (t % 2 == 0 ? 1 : -1) * std::exp(-energy * (kSlices - t)) / norm;
        EXPECT_NEAR(std::sqrt(found[i].pion[t] / n_), std::abs(x), 1e-6 * std::max(std::abs(x), forward)) << t;
      }
    }
  }
}

TEST_P(HeavyQuark, StaggeredSlicesAreRightInProportionToTheTolerance) {
  StaggeredFermion d(u_, kHisq);
  const auto worst = [&](const SolverSettings& settings) {
    const Numbers x = download({&solve(d, {.masses = {0.9}, .solver = settings}).front().x, 1});
    Numbers mx = plain_dslash(u_, kHisq, x);
    for (std::size_t i = 0; i < x.size(); ++i) mx[i] += 1.8 * x[i];
    return worst_slice(mx, x, 0) / 1.8;
  };
  for (const LinkStorage storage : {LinkStorage::float64, LinkStorage::float32, LinkStorage::fixed16}) {
    EXPECT_LT(worst({.precision = {storage}}), 1e-6);
  }
  const double usual_iterations = report_.iterations;
  EXPECT_LT(worst({.tolerance = 1e-7}), 1e-3);
  EXPECT_LT(report_.iterations, usual_iterations);
  EXPECT_GT(worst({.tolerance = 1e-3}), 0.01);
  EXPECT_LT(report_.iterations, usual_iterations / 4);
}

TEST_P(HeavyQuark, CloverSlicesAreRight) {
  const WilsonAction clover{.csw = 1.5};
  WilsonFermion m(u_, clover);
  const Inversion inversion{.masses = {0.5}, .sources = {{.position = {1, 0, 1, 50}}}};
  const Propagator forward = std::move(solve(m, inversion).front());
  EXPECT_LT(forward.pion[18], 1e-12 * forward.pion[0]);
  EXPECT_LT(worst_wilson_slice(forward.x, clover, 0.5, 50), 1e-6);
  if (n_ != 3) return;

  const SolverSettings settings;
  WilsonSolver solver(m, 0.5, settings, no_progress);
  const Field sequential = sequential_propagator(solver, forward, {30, -1}, Flavour::up, report_);
  EXPECT_LT(worst_wilson_slice(sequential, clover, 0.5, 16), 1e-6);
}

TEST_P(HeavyQuark, DomainWallPionIsGaugeInvariantOnEverySlice) {
  const auto pion = [&] {
    WilsonFermion m(u_, {.wall = DomainWall{4, 1.3}});
    return solve(m, {{0.6}}).front().pion;
  };
  const std::vector<double> before = pion();
  random_gauge_transform(u_, 3);
  const std::vector<double> after = pion();
  EXPECT_LT(before[kSlices / 2], 1e-20);
  for (int t = 0; t < kSlices; ++t) EXPECT_NEAR(after[t] / before[t], 1, 2e-6) << t;
}

TEST_P(HeavyQuark, HeavyQuarkToleranceFindsATailInSpaceEvenWhereMostSitesVanish) {
  constexpr int kLength = 48;
  const WholeLattice long_in_z({4, 4, kLength, 4});
  GaugeField unit(long_in_z, {n_});
  set_cold(unit);
  StaggeredFermion d(unit, {.boundary = {1, 1, 1, 1}});
  for (const SolverPrecision& precision : {SolverPrecision{}, {LinkStorage::float64}}) {
    const SolverSettings settings{.precision = precision, .heavy_quark_tolerance = 1e-9};
    const Numbers x = download({&solve(d, {.masses = {3}, .solver = settings}).front().x, 1});
    EXPECT_LE(report_.heavy_quark_residual, 1e-9);
    // On the source's axis, at even z, it is the mean of m exp(-E z) / sinh 2E over the other momenta.
    double expected = 0;
    for (const int sines : {0, 1, 1, 1, 2, 2, 2, 3}) {
      const double energy = std::asinh(std::sqrt(9 + sines));
      expected += 3 * (std::exp(-20 * energy) + std::exp((20 - kLength) * energy)) / std::sinh(2 * energy) / 8;
    }
    EXPECT_NEAR(x[index_of({0, 0, 20, 0}, long_in_z.extents()) * n_ * n_].real() / expected, 1, 1e-7);
  }
}

TEST_P(HeavyQuark, SaysWhichSliceItCouldNotReach) {
  StaggeredFermion d(u_, kNaive);
  try {
    solve(d, {.masses = {3}, .solver = {.max_iterations = 14}});
    ADD_FAILURE();
  } catch (const NumericalError& error) {
    EXPECT_NE(std::string(error.what()).find("time slice"), std::string::npos) << error.what();
  }
}

INSTANTIATE_TEST_SUITE_P(Colours, HeavyQuark, testing::ValuesIn(quark_colours()), testing::PrintToStringParamName());

}  // namespace
}  // namespace quarry
