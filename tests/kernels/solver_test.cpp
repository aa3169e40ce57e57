#include <algorithm>

#include "kernels/field/basis.h"
#include "kernels/solver/conjugate_gradient.h"
#include "kernels/solver/mixed_precision.h"
#include "kernels/solver/multi_shift.h"
#include "tests/kernels/quark_fixture.h"

namespace quarry {
namespace {

using namespace reference;

class StaggeredSolver : public QuarkFixture {
 protected:
  StaggeredSolution solve(const std::vector<double>& masses, const SolverSettings& settings = {}) {
    return solve_staggered(d_, masses, b_, settings, no_progress);
  }

  [[nodiscard]] double plain_residual(const Field& solution, double mass) const {
    const std::vector<Number> x = to_host(solution);
    std::vector<Number> mx = plain_dslash(u_, kAsqtad, x);
    for (std::size_t i = 0; i < x.size(); ++i) mx[i] += 2 * mass * x[i];
    return distance(mx, to_host(b_));
  }

  [[nodiscard]] std::string failure(const SolverSettings& settings) {
    try {
      solve({0.1}, settings);
    } catch (const NumericalError& error) {
      return error.what();
    }
    return "";
  }

  StaggeredFermion d_{u_, kAsqtad};
  Field b_ = on_device(random_quarks(2, 1));
};

TEST_P(StaggeredSolver, ReachesTheToleranceInEveryPrecisionWithFewMoreIterations) {
  const StaggeredSolution exact = solve({0.1}, {.precision = {LinkStorage::float64, kWholeLink}});
  EXPECT_LT(plain_residual(exact.x[0], 0.1), 1e-10);
  for (const LinkStorage storage : {LinkStorage::float64, LinkStorage::float32, LinkStorage::fixed16}) {
    const StaggeredSolution found = solve({0.1}, {.precision = {storage, n_ == 3 ? 8 : kWholeLink}});
    EXPECT_LE(found.residual, 1e-10);
    EXPECT_LT(distance(to_host(found.x[0]), to_host(exact.x[0])), 1e-9);
    EXPECT_LT(found.iterations[0], 1.2 * exact.iterations[0]);
  }
}

TEST_P(StaggeredSolver, GivesARightHandSideTheSameBitsAloneAsInABatch) {
  const std::vector<Number> alone = random_quarks(1, 7);
  std::vector<Number> batch(3 * alone.size());
  for (std::size_t i = 0; i < alone.size(); ++i) batch[i / n_ * 3 * n_ + n_ + i % n_] = alone[i];
  batch[0] = 1;
  for (const std::vector<double>& masses : {std::vector{0.1}, {0.3, 0.1}}) {
    const StaggeredSolution one = solve_staggered(d_, masses, on_device(alone), {}, no_progress);
    const StaggeredSolution three = solve_staggered(d_, masses, on_device(batch), {}, no_progress);
    EXPECT_EQ(three.iterations[1], one.iterations[0]);
    EXPECT_EQ(three.iterations[2], 0);
    EXPECT_EQ(norm2(three.x[0])[1], norm2(one.x[0])[0]);
  }
}

TEST_P(StaggeredSolver, SolvesEveryMassInTheOrderGiven) {
  const std::vector<double> masses{0.2, 0.05, 3, 0.05};
  for (const SolverPrecision& precision : {SolverPrecision{}, {LinkStorage::float64}}) {
    const StaggeredSolution found = solve(masses, {.precision = precision});
    EXPECT_LE(found.residual, 1e-10);
    for (std::size_t i = 0; i < masses.size(); ++i) {
      EXPECT_LT(distance(to_host(found.x[i]), to_host(solve({masses[i]}).x[0])), 1e-8) << i;
    }
  }
}

TEST_P(StaggeredSolver, MultiShiftNeedsNoMoreIterationsThanItsLeastShift) {
  const std::vector<double> shifts{1, 0.04, 0.1, 20};
  const Field b = b_.checkerboard(Sites::even);
  IterationBudget together(2, 10000);
  const std::vector<Field> x = multi_shift_cg({d_.normal(), shifts, b, 1e-18}, together);
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    Field r = b.copy();
    EXPECT_LT(shifted(d_.normal(), shifts[i])->apply_and_norm2(r, x[i], {.out_scale = 1, .scale = -1})[1], 1.1e-18)
        << i;
  }
  IterationBudget alone(2, 10000);
  Field r = b.copy();
  ConjugateGradient(shifted(d_.normal(), shifts[1])).solve(r, 1e-18, alone);
  EXPECT_NEAR(together.iterations[0], alone.iterations[0], 3);
}

TEST_P(StaggeredSolver, FallsBackToWholeLinksWhereCompressionIsWrong) {
  for (Field& links : u_.directions()) axpby(links, 1.3, links, 0);
  StaggeredFermion d(u_, kNaive);
  const SolverPrecision precision{.reals = n_ == 3 ? 10 : kWholeLink};
  EXPECT_LE(solve_staggered(d, {0.1}, b_, {.precision = precision}, no_progress).residual, 1e-10);
}

TEST_P(StaggeredSolver, LeavesASloppyOperatorThatStalls) {
  StaggeredFermion other(u_, kNaive);
  const auto stage_on = [](StaggeredFermion& d) {
    return MixedPrecision::Stage{[&d] { return std::make_unique<ConjugateGradient>(shifted(d.normal(), 0.01)); }};
  };
  Field r = b_.checkerboard(Sites::even).copy();
  IterationBudget budget(2, 100000);
  MixedPrecision(shifted(d_.normal(), 0.01), {stage_on(other), stage_on(d_)}).solve(r, 1e-18, budget);
  EXPECT_EQ(budget.stalled_stages[0], 1);
  EXPECT_LE(norm2(r)[0], 1e-18);
  EXPECT_LT(budget.iterations[0], 1500);
}

TEST_P(StaggeredSolver, ReachesTheSameResidualFromOddSitesAsFromEvenOnes) {
  for (const Coordinate& position : {Coordinate{0, 0, 0, 0}, Coordinate{1, 0, 0, 0}}) {
    const Inversion light{.masses = {1e-5}, .sources = {{.position = position}}, .solver = {.tolerance = 1e-12}};
    EXPECT_LE(invert(d_, light, [](int, int, const Propagator&) {}, no_progress).residual, 1e-12);
  }
}

TEST_P(StaggeredSolver, StopsSoonAtEveryToleranceNearRounding) {
  for (double tolerance = 1e-15; tolerance > 2e-17; tolerance /= 1.3) {
    EXPECT_EQ(failure({.tolerance = tolerance, .max_iterations = 3000}).find("max_iterations"), std::string::npos);
  }
  try {
    d_.find_modes(0, {.count = 4, .tolerance = 1e-18, .most_applications = 50000}, no_progress);
    ADD_FAILURE();
  } catch (const NumericalError& error) {
    EXPECT_NE(std::string(error.what()).find("stalled"), std::string::npos) << error.what();
  }
}

TEST_P(StaggeredSolver, SaysWhyItDidNotConverge) {
  EXPECT_NE(failure({.max_iterations = 5}).find("raise max_iterations"), std::string::npos);
  for (const double tolerance : {1e-19, 1e-300}) {
    EXPECT_NE(failure({.tolerance = tolerance}).find("rounding allows no less"), std::string::npos);
  }
  EXPECT_NE(failure({.precision = {LinkStorage::float32, {}, true}}).find("set precision"), std::string::npos);
  EXPECT_EQ(failure({.tolerance = 1e-4, .precision = {LinkStorage::fixed16, {}, true}}), "");
}

TEST_P(StaggeredSolver, FailsOnANaN) {
  std::vector<Number> numbers = download(u_.directions());
  numbers[77] = std::nan("");
  upload(numbers, u_.directions());
  for (const StaggeredAction& action : {kNaive, kAsqtad, kHisq}) {
    EXPECT_THROW((void)propagator({}, action), NumericalError);
    EXPECT_THROW((void)propagators({.masses = {0.1, 0.2}}, action), NumericalError);
  }
  StaggeredFermion d(u_, kNaive);
  EXPECT_THROW(d.find_modes(0, {4}, no_progress), NumericalError);
}

TEST_P(StaggeredSolver, LanczosFindsEveryCopyOfTheFreeSpectrum) {
  set_cold(u_);
  const StaggeredAction action{StaggeredAction::Kind::asqtad, {1, 1, 1, -1}};
  // Each colour has each value, and the even sites have half of them.
  std::vector<double> all = free_spectrum(lattice_.extents(), action.boundary, 9.0 / 8, -1.0 / 24);
  std::ranges::sort(all);
  const Modes& modes = (d_ = StaggeredFermion(u_, action)).find_modes(0, {20 * n_}, no_progress);
  ASSERT_EQ(modes.values.size(), 20 * n_);
  for (int i = 0; i < 20 * n_; ++i) EXPECT_NEAR(modes.values[i], all[i / n_ * 2], 1e-9) << i;
}

TEST_P(StaggeredSolver, LanczosGivesOrthonormalEigenvectorsThatDeflate) {
  const StaggeredSolution before = solve({0.002});
  const Modes& modes = d_.find_modes(0, {24}, no_progress);
  EXPECT_TRUE(std::ranges::is_sorted(modes.values));
  for (int i = 0; i < 24; ++i) {
    const Field image = (*d_.normal())(modes.vectors[i]);
    EXPECT_NEAR(std::sqrt(norm2(image)[0]), modes.values[i], 1e-8);
    const Coefficients overlaps = project(modes.vectors, modes.vectors[i]);
    for (int j = 0; j < 24; ++j) EXPECT_LT(std::abs(overlaps[j] - (i == j ? 1.0 : 0.0)), 1e-12);
    // Kramers' theorem.
    EXPECT_TRUE(n_ != 2 || std::abs(modes.values[i] - modes.values[i ^ 1]) < 1e-9);
  }
  const StaggeredSolution after = solve({0.002});
  EXPECT_LT(after.iterations[0], 0.9 * before.iterations[0]);
  EXPECT_LT(distance(to_host(after.x[0]), to_host(before.x[0])), 1e-8);
  EXPECT_THROW(d_.find_modes(0, {.count = 24, .most_applications = 100}, no_progress), NumericalError);
}

INSTANTIATE_TEST_SUITE_P(Colours, StaggeredSolver, testing::ValuesIn(quark_colours()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace quarry
