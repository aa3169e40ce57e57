#include <algorithm>

#include "kernels/field/basis.h"
#include "kernels/solver/multi_shift.h"
#include "tests/kernels/quark_fixture.h"

namespace quarry {
namespace {

using namespace reference;

class Solver : public QuarkFixture {
 protected:
  StaggeredSolution solve(const std::vector<double>& masses, const SolverSettings& settings = {}) {
    return solve_staggered(d_, masses, b_, settings, no_pulse);
  }

  [[nodiscard]] double plain_residual(const EvenOdd& solution, double mass) const {
    const std::vector<Number> x = to_host(solution);
    std::vector<Number> mx = plain_hop(u_, kAsqtad, x);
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

  StaggeredOperator d_{staggered_links(u_, kAsqtad)};
  EvenOdd b_ = on_device(random_quarks(2, 1));
};

TEST_P(Solver, ReachesTheToleranceInEveryPrecisionWithFewMoreIterations) {
  const StaggeredSolution exact = solve({0.1}, {.precision = {Storage::float64, kWholeLink}});
  EXPECT_LT(plain_residual(exact.x[0], 0.1), 1e-10);
  for (const Storage storage : {Storage::float64, Storage::float32, Storage::fixed16}) {
    const StaggeredSolution found = solve({0.1}, {.precision = {storage, n_ == 3 ? 8 : kWholeLink}});
    EXPECT_LE(found.residual, 1e-10);
    EXPECT_LT(distance(to_host(found.x[0]), to_host(exact.x[0])), 1e-9);
    EXPECT_LT(found.iterations[0], 1.2 * exact.iterations[0]);
  }
}

TEST_P(Solver, GivesASourceTheSameBitsAloneAsInABatch) {
  const std::vector<Number> alone = random_quarks(1, 7);
  std::vector<Number> batch(3 * alone.size());
  for (std::size_t i = 0; i < alone.size(); ++i) batch[i / n_ * 3 * n_ + n_ + i % n_] = alone[i];
  batch[0] = 1;
  for (const std::vector<double>& masses : {std::vector{0.1}, {0.3, 0.1}}) {
    const StaggeredSolution one = solve_staggered(d_, masses, on_device(alone), {}, no_pulse);
    const StaggeredSolution three = solve_staggered(d_, masses, on_device(batch), {}, no_pulse);
    EXPECT_EQ(three.iterations[1], one.iterations[0]);
    EXPECT_EQ(three.iterations[2], 0);
    EXPECT_EQ(norm2(three.x[0].odd)[1], norm2(one.x[0].odd)[0]);
  }
}

TEST_P(Solver, SolvesEveryMassInTheOrderGiven) {
  const std::vector<double> masses{0.2, 0.05, 3, 0.05};
  for (const SolverPrecision& precision : {SolverPrecision{}, {Storage::float64}}) {
    const StaggeredSolution found = solve(masses, {.precision = precision});
    EXPECT_LE(found.residual, 1e-10);
    for (std::size_t i = 0; i < masses.size(); ++i) {
      EXPECT_LT(distance(to_host(found.x[i]), to_host(solve({masses[i]}).x[0])), 1e-8) << i;
    }
  }
}

TEST_P(Solver, MultiShiftNeedsNoMoreIterationsThanItsLeastShift) {
  StaggeredNormalOperator a(d_.exact());
  const std::vector<double> shifts{1, 0.04, 0.1, 20};
  const Numbers goals(2, 1e-18);
  Effort together{{0, 0}, 10000};
  std::vector<Field> x = multi_shift_cg({a, shifts, b_.even, goals}, together, no_pulse);
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    Effort none{{0, 0}, 0};
    EXPECT_LT(conjugate_gradient({a, shifts[i], b_.even, goals}, a, x[i], none, no_pulse)[1], 1.1e-18) << i;
  }
  Effort alone{{0, 0}, 10000};
  set_zero(x[1], kAllRhs);
  conjugate_gradient({a, shifts[1], b_.even, goals}, a, x[1], alone, no_pulse);
  EXPECT_NEAR(together.iterations[0], alone.iterations[0], 3);
}

TEST_P(Solver, FallsBackToWholeLinksWhereCompressionIsWrong) {
  for (Field& links : u_.directions()) axpby(links, 1.3, links, 0);
  StaggeredOperator d(staggered_links(u_, kNaive));
  const SolverPrecision precision{.reals = n_ == 3 ? 10 : kWholeLink};
  EXPECT_LE(solve_staggered(d, {0.1}, b_, {.precision = precision}, no_pulse).residual, 1e-10);
}

TEST_P(Solver, LeavesAnInnerOperatorThatStalls) {
  StaggeredNormalOperator exact(d_.exact());
  const DslashLinks other = staggered_links(u_, kNaive);
  StaggeredNormalOperator unlike(other);
  Field x = Field::zero_like(b_.even);
  Effort effort{{0, 0}, 100000};
  EXPECT_GT(conjugate_gradient({exact, 0.01, b_.even, {1e-20, 1e-20}}, unlike, x, effort, no_pulse)[0], 1e-20);
  EXPECT_LT(effort.iterations[0], 1000);
}

TEST_P(Solver, ReachesTheSameResidualFromOddSitesAsFromEvenOnes) {
  for (const Coordinate& position : {Coordinate{0, 0, 0, 0}, Coordinate{1, 0, 0, 0}}) {
    const Inversion light{.masses = {1e-5}, .sources = {{.position = position}}, .solver = {.tolerance = 1e-12}};
    EXPECT_LE(invert(d_, light, [](int, int, const Propagator&) {}, no_pulse).residual, 1e-12);
  }
}

TEST_P(Solver, StopsSoonAtEveryToleranceNearRounding) {
  for (double tolerance = 1e-15; tolerance > 2e-17; tolerance /= 1.3) {
    EXPECT_EQ(failure({.tolerance = tolerance, .max_iterations = 3000}).find("max_iterations"), std::string::npos);
  }
  try {
    d_.find_modes({.count = 4, .tolerance = 1e-18, .most_applications = 50000}, no_pulse);
    ADD_FAILURE();
  } catch (const NumericalError& error) {
    EXPECT_NE(std::string(error.what()).find("stalled"), std::string::npos) << error.what();
  }
}

TEST_P(Solver, SaysWhyItDidNotConverge) {
  EXPECT_NE(failure({.max_iterations = 5}).find("raise max_iterations"), std::string::npos);
  for (const double tolerance : {1e-19, 1e-300}) {
    EXPECT_NE(failure({.tolerance = tolerance}).find("rounding allows no less"), std::string::npos);
  }
  EXPECT_NE(failure({.precision = {Storage::float32, {}, true}}).find("set precision"), std::string::npos);
  EXPECT_EQ(failure({.tolerance = 1e-4, .precision = {Storage::fixed16, {}, true}}), "");
}

TEST_P(Solver, FailsOnANaN) {
  std::vector<Number> numbers = download(u_.directions());
  numbers[77] = std::nan("");
  upload(numbers, u_.directions());
  for (const StaggeredAction& action : {kNaive, kAsqtad, kHisq}) {
    EXPECT_THROW((void)propagator({}, action), NumericalError);
    EXPECT_THROW((void)propagators({.masses = {0.1, 0.2}}, action), NumericalError);
  }
  StaggeredOperator d(staggered_links(u_, kNaive));
  EXPECT_THROW(d.find_modes({4}, no_pulse), NumericalError);
}

TEST_P(Solver, LanczosFindsEveryCopyOfTheFreeSpectrum) {
  set_cold(u_);
  const StaggeredAction action{StaggeredAction::Kind::asqtad, {1, 1, 1, -1}};
  // Each colour has each value, and the even sites have half of them.
  std::vector<double> all = free_spectrum(lattice_.extents(), action.boundary, 9.0 / 8, -1.0 / 24);
  std::ranges::sort(all);
  const Modes& modes = (d_ = StaggeredOperator(staggered_links(u_, action))).find_modes({20 * n_}, no_pulse);
  ASSERT_EQ(modes.values.size(), 20 * n_);
  for (int i = 0; i < 20 * n_; ++i) EXPECT_NEAR(modes.values[i], all[i / n_ * 2], 1e-9) << i;
}

TEST_P(Solver, LanczosGivesOrthonormalEigenvectorsThatDeflate) {
  const StaggeredSolution before = solve({0.002});
  const Modes& modes = d_.find_modes({24}, no_pulse);
  EXPECT_TRUE(std::ranges::is_sorted(modes.values));
  StaggeredNormalOperator a(d_.exact());
  for (int i = 0; i < 24; ++i) {
    Field image = a.vector(1);
    a.apply(image, modes.vectors[i]);
    EXPECT_NEAR(std::sqrt(norm2(image)[0]), modes.values[i], 1e-8);
    const Coefficients overlaps = project(modes.vectors, modes.vectors[i]);
    for (int j = 0; j < 24; ++j) EXPECT_LT(std::abs(overlaps[j] - (i == j ? 1.0 : 0.0)), 1e-12);
    // Kramers' theorem.
    EXPECT_TRUE(n_ != 2 || std::abs(modes.values[i] - modes.values[i ^ 1]) < 1e-9);
  }
  const StaggeredSolution after = solve({0.002});
  EXPECT_LT(after.iterations[0], 0.9 * before.iterations[0]);
  EXPECT_LT(distance(to_host(after.x[0]), to_host(before.x[0])), 1e-8);
  EXPECT_THROW(d_.find_modes({.count = 24, .most_applications = 100}, no_pulse), NumericalError);
}

INSTANTIATE_TEST_SUITE_P(Colours, Solver, testing::ValuesIn(quark_colours()), testing::PrintToStringParamName());

}  // namespace
}  // namespace quarry
