#include "kernels/gauge/gauge_fixing.h"

#include <gtest/gtest.h>

#include "kernels/measure/plaquette.h"
#include "tests/kernels/reference.h"

namespace quarry {
namespace {

using namespace reference;

class LandauGauge : public testing::TestWithParam<int> {
 protected:
  [[nodiscard]] double plain_theta() const {
    const Links links(u_);
    double sum = 0;
    for (const Coordinate& x : all_sites(lattice_.extents())) {
      Matrix m(n_, 0);
      for (int mu = 0; mu < kDirections; ++mu) m = m + links.at(step(mu, -1, x), mu) + links.at(x, mu) * -1.0;
      m = m + m.adjoint() * -1.0;
      sum += std::pow((m + Matrix(n_, 1) * (-m.trace() / (1.0 * n_))).norm(), 2);
    }
    return sum / (n_ * lattice_.volume());
  }

  const int n_ = GetParam();
  const WholeLattice lattice_{{4, 6, 4, 4}};
  GaugeField u_ = thermalised(lattice_, n_, 20);
};

TEST_P(LandauGauge, ThetaAgreesWithAPlainLoop) {
  Field delta = algebra_field(u_);
  EXPECT_NEAR(landau_gradient(delta, u_).theta, plain_theta(), 1e-12);
}

TEST_P(LandauGauge, ReportsTheFieldThatItHandsOnAndKeepsTheLoops) {
  const double plaquette = measure_plaquettes(u_).all;
  const GaugeFixingReport report = fix_landau_gauge(u_, {}, no_pulse);
  EXPECT_LE(report.condition.theta, 1e-15);
  EXPECT_NEAR(report.condition.theta / plain_theta(), 1, 1e-6);
  EXPECT_NEAR(report.condition.functional, measure_plaquettes(u_).link_trace, 1e-14);
  EXPECT_GT(report.condition.functional, 0.7);
  EXPECT_NEAR(measure_plaquettes(u_).all, plaquette, 1e-12);
  EXPECT_LT(Links(u_).distance_from_group(), 1e-11);
  EXPECT_EQ(fix_landau_gauge(u_, {}, no_pulse).iterations, 0);
}

TEST_P(LandauGauge, RecoversFromAStepThatIsTooLong) {
  EXPECT_LE(fix_landau_gauge(u_, {.alpha = 5, .tolerance = 1e-10}, no_pulse).condition.theta, 1e-10);
}

TEST_P(LandauGauge, FailsWithoutConvergenceOrOnANaN) {
  EXPECT_THROW(fix_landau_gauge(u_, {.max_iterations = 3}, no_pulse), NumericalError);
  std::vector<Number> numbers = download(u_.directions());
  numbers[101] = std::nan("");
  upload(numbers, u_.directions());
  EXPECT_THROW(fix_landau_gauge(u_, {}, [] { FAIL() << "it went on"; }), NumericalError);
}

INSTANTIATE_TEST_SUITE_P(Colours, LandauGauge, testing::ValuesIn(built_colours()), testing::PrintToStringParamName());

}  // namespace
}  // namespace quarry
