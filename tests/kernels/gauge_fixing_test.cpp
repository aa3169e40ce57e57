#include "kernels/gauge/gauge_fixing.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "kernels/field/linear_algebra.h"
#include "kernels/measure/plaquette.h"
#include "tests/kernels/reference.h"

namespace quarry {
namespace {

using namespace reference;
using Kind = GaugeMethod::Kind;
using Arithmetic = GaugeFixing::Arithmetic;

/// Returns each time slice's theta, and the functional, by a plain loop.
std::pair<std::vector<double>, double> plain_condition(const GaugeField& u, int directions) {
  const Links links(u);
  const Lattice& lattice = u.lattice();
  std::vector<double> thetas(lattice.extents()[kTime]);
  double functional = 0;
  for (const Coordinate& x : all_sites(lattice.extents())) {
    Matrix m(u.colours(), 0);
    for (int mu = 0; mu < directions; ++mu) {
      m = m + links.at(step(mu, -1, x), mu) + links.at(x, mu) * -1.0;
      functional += links.at(x, mu).trace().real() / (directions * u.colours() * lattice.volume());
    }
    thetas[x[kTime]] +=
        std::pow(2 * m.algebra_part(u.group()).norm(), 2) * thetas.size() / (u.colours() * lattice.volume());
  }
  return {thetas, functional};
}

/// Fixes the gauge of a copy of the field, and checks the report against the resulting links.
GaugeFixingReport fix_and_check(const GaugeField& start, const GaugeFixing& settings, double rounding = 1e-13) {
  GaugeField u = start.copy();
  GaugeFixingReport report = fix_gauge(u, settings, no_progress);
  const auto [thetas, functional] = plain_condition(u, settings.directions);
  EXPECT_LE(settings.directions == kDirections ? mean_of(thetas) : std::ranges::max(thetas), settings.tolerance);
  EXPECT_NEAR(report.theta / mean_of(thetas), 1, 1e-5);
  EXPECT_EQ(report.theta_history.back(), report.theta);
  EXPECT_NEAR(report.functional, functional, 1e-13);
  EXPECT_GT(report.functional, 0.6);
  EXPECT_NEAR(measure_plaquettes(u).all, measure_plaquettes(start).all, 1e-13);
  EXPECT_LT(Links(u).distance_from_group(), rounding);
  return report;
}

class GaugeFixer : public testing::TestWithParam<Group> {
 protected:
  const WholeLattice lattice_{{4, 4, 4, 4}};
  GaugeField u_ = thermalised(lattice_, GetParam(), 20);
};

TEST_P(GaugeFixer, ReachesBothGaugesByEveryMethod) {
  for (const int directions : {4, 3}) {
    for (const Kind kind : {Kind::fourier_cg, Kind::fourier, Kind::overrelaxation, Kind::steepest_descent}) {
      SCOPED_TRACE(testing::Message() << directions << " directions, method " << static_cast<int>(kind));
      const GaugeFixingReport report = fix_and_check(u_, {directions, {kind}});
      EXPECT_NEAR(report.theta_history.front(), mean_of(plain_condition(u_, directions).first), 1e-11);
    }
  }
}

TEST_P(GaugeFixer, OverrelaxationReportsTheConditionBetweenItsTwoHalves) {
  Field g = Field::like(u_[0]);
  set_identity(g, u_.group());
  const GaugeCondition reported = overrelax({u_, 3}, g, 1.7);
  // The odd sites were still at the identity.
  Field odd = g.checkerboard(Sites::odd);
  set_identity(odd, u_.group());
  gauge_transform(u_, g);
  const auto [thetas, functional] = plain_condition(u_, 3);
  EXPECT_NEAR(mean_of(reported.functional), functional, 1e-13);
  for (std::size_t t = 0; t < thetas.size(); ++t) EXPECT_NEAR(reported.theta[t], thetas[t], 1e-11);
}

TEST_P(GaugeFixer, WorksInSinglePrecisionAndInBothInTurn) {
  for (const Kind kind : {Kind::fourier_cg, Kind::fourier, Kind::overrelaxation}) {
    SCOPED_TRACE(static_cast<int>(kind));
    fix_and_check(u_,
                  {.method = {kind}, .tolerance = 1e-11, .max_iterations = 5000, .arithmetic = Arithmetic::in_single});
    fix_and_check(
        u_, {.directions = 3, .method = {kind}, .max_iterations = 9000, .arithmetic = Arithmetic::single_then_double});
  }
}

INSTANTIATE_TEST_SUITE_P(Groups, GaugeFixer,
                         testing::ValuesIn(built_groups({"U(1)", "SU(2)", "SU(3)", "U(3)", "SU(4)"})), GroupName());

class EveryGroup : public GaugeFixer {};

TEST_P(EveryGroup, IsFixedOnOddExtents) {
  const WholeLattice lattice({3, 3, 3, 4});
  const GaugeField u = thermalised(lattice, GetParam(), 10);
  fix_and_check(u, {.arithmetic = Arithmetic::single_then_double});
  fix_and_check(u, {.directions = 3, .method = {Kind::overrelaxation}});
}

INSTANTIATE_TEST_SUITE_P(Groups, EveryGroup, testing::ValuesIn(built_groups()), GroupName());

class Su3GaugeFixer : public testing::Test {
 protected:
  const WholeLattice lattice_{{6, 6, 6, 6}};
  GaugeField u_ = thermalised(lattice_, {3}, 20);
};

TEST_F(Su3GaugeFixer, NeedsFarFewerIterationsWithConjugateGradients) {
  EXPECT_LT(2 * fix_and_check(u_, {}).iterations(), fix_and_check(u_, {.method = {Kind::fourier}}).iterations());
}

TEST_F(Su3GaugeFixer, LeavesAFixedFieldAlone) {
  fix_gauge(u_, {}, no_progress);
  EXPECT_EQ(fix_gauge(u_, {}, no_progress).iterations(), 0);
  set_cold(u_);
  EXPECT_EQ(fix_gauge(u_, {.directions = 3}, no_progress).functional, 1);
}

TEST_F(Su3GaugeFixer, FindsTheSameMaximumWithTwelveRealsOfLinksThatWereRounded) {
  u_ = u_.copy_in(Precision::float32).copy_in(Precision::float64);
  EXPECT_NEAR(fix_and_check(u_, {.method = {Kind::fourier}}, 1e-6).functional,
              fix_and_check(u_, {.method = {Kind::fourier}, .compress = false}, 1e-6).functional, 1e-12);
}

TEST_F(Su3GaugeFixer, KeepsTheBestGribovCopy) {
  u_ = thermalised(lattice_, {3}, 1);
  const GaugeFixingReport report = fix_and_check(u_, {.copies = 6, .key = 1});
  EXPECT_NEAR(report.functional, std::ranges::max(report.functionals), 1e-13);
  EXPECT_GT(report.functional, std::ranges::min(report.functionals) + 1e-6);
  EXPECT_NEAR(report.functionals.front(), fix_and_check(u_, {}).functional, 1e-13);
}

TEST_F(Su3GaugeFixer, RecoversFromAStepThatIsTooLong) {
  for (const Kind kind : {Kind::fourier, Kind::fourier_cg})
    fix_and_check(u_, {.method = {kind, 5}, .tolerance = 1e-10});
}

TEST_F(Su3GaugeFixer, FailsWithoutConvergenceOrOnANaN) {
  EXPECT_THROW(fix_gauge(u_, {.max_iterations = 3}, no_progress), NumericalError);
  for (const GaugeMethod::Kind kind : {GaugeMethod::Kind::fourier_cg, GaugeMethod::Kind::overrelaxation}) {
    EXPECT_THAT([&] { fix_gauge(u_, {.method = {kind}, .tolerance = 1e-40, .max_iterations = 5000}, no_progress); },
                testing::ThrowsMessage<NumericalError>(testing::HasSubstr("rounding allows no less")));
  }
  const std::vector<Number> sound = download(u_.directions());
  for (int entry = 0; entry < 9; entry += 4) {
    std::vector<Number> numbers = sound;
    numbers[90 + entry] = std::nan("");
    upload(numbers, u_.directions());
    EXPECT_THROW(fix_gauge(u_, {}, no_progress), NumericalError);
  }
}

}  // namespace
}  // namespace quarry
