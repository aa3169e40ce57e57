#include "kernels/gauge/update.h"

#include <gtest/gtest.h>

#include "kernels/gauge/sweep.h"
#include "kernels/measure/plaquette.h"
#include "tests/kernels/probes.h"
#include "tests/kernels/reference.h"

namespace quarry {
namespace {

using namespace reference;
using Algorithm = UpdateScheme::Algorithm;

struct Estimate {
  double mean, error;
};

Estimate estimate(const std::vector<double>& independent) {
  double sum = 0;
  double squares = 0;
  for (const double value : independent) {
    sum += value;
    squares += value * value;
  }
  const auto n = static_cast<double>(independent.size());
  return {sum / n, std::sqrt((squares / n - sum * sum / n / n) / (n - 1))};
}

TEST(Su2Heatbath, HasTheMomentsOfItsWeightAtAnyCoupling) {
  for (const double alpha : {0.0, 0.3, 0.85, 0.87, 3.0, 40.0}) {
    const std::vector<double> x = probes::su2_samples(alpha, 200000);
    const double mean_x0 = alpha == 0 ? 0 : std::cyl_bessel_i(2, alpha) / std::cyl_bessel_i(1, alpha);
    const double mean_xi2 = alpha == 0 ? 0.25 : mean_x0 / alpha;
    for (int i = 0; i < 4; ++i) {
      std::vector<double> first;
      std::vector<double> second;
      for (std::size_t at = i; at < x.size(); at += 4) {
        first.push_back(x[at]);
        second.push_back(x[at] * x[at]);
      }
      EXPECT_NEAR(estimate(first).mean, i == 0 ? mean_x0 : 0, 4 * estimate(first).error) << alpha;
      EXPECT_NEAR(estimate(second).mean, i == 0 ? 1 - 3 * mean_xi2 : mean_xi2, 4 * estimate(second).error) << alpha;
    }
  }
}

class Update : public testing::TestWithParam<int> {
 protected:
  /// From the means of 20 bins.
  Estimate plaquette(const UpdateScheme& scheme, int updates_per_bin) {
    ChainState state{.key = 5};
    set_cold(u_);
    while (state.updates < scheme.thermalisation) update(u_, state, scheme);
    std::vector<double> bins(20);
    for (int i = 0; i < 20 * updates_per_bin; ++i) {
      update(u_, state, scheme);
      bins[i / updates_per_bin] += measure_plaquettes(u_).all / updates_per_bin;
    }
    return estimate(bins);
  }

  const int n_ = GetParam();
  const WholeLattice lattice_{{4, 4, 4, 4}};
  GaugeField u_{lattice_, n_};
};

/// <Re tr U / N> with the weight exp(beta Re tr U / N): the derivative of ln of the sum over q of det I_(q+i-j).
double one_plaquette(int n, double beta) {
  const auto log_z = [n](double b) {
    double z = 0;
    for (int q = -8; q <= 8; ++q) {
      Matrix bessels(n, 0);
      for (int i = 0; i < n * n; ++i) bessels.at[i] = std::cyl_bessel_i(std::abs(q + i / n - i % n), b / n);
      z += bessels.determinant().real();
    }
    return std::log(z);
  };
  return (log_z(beta + 1e-4) - log_z(beta - 1e-4)) / 2e-4;
}

TEST_P(Update, HotStartIsHaarDistributed) {
  const WholeLattice lattice({8, 8, 8, 8});
  GaugeField u(lattice, n_);
  set_hot(u, 1);
  const Links links(u);
  EXPECT_LT(links.distance_from_group(), 1e-14);
  std::vector<double> traces;
  std::vector<double> squares;
  for (const Coordinate& x : all_sites(lattice.extents())) {
    traces.push_back(links.at(x, 2).trace().real());
    squares.push_back(std::norm(links.at(x, 2).trace()));
  }
  EXPECT_NEAR(estimate(traces).mean, 0, 4 * estimate(traces).error);
  EXPECT_NEAR(estimate(squares).mean, 1, 4 * estimate(squares).error);
}

TEST_P(Update, OverrelaxationMovesTheLinksAndKeepsTheAction) {
  GaugeField u = thermalised(lattice_, n_);
  const Plaquettes before = measure_plaquettes(u);
  overrelaxation_sweep(u);
  EXPECT_GT(std::abs(measure_plaquettes(u).spatial - before.spatial), 1e-6);
  for (int i = 0; i < 200; ++i) overrelaxation_sweep(u);
  EXPECT_NEAR(measure_plaquettes(u).all, before.all, 1e-12);
  EXPECT_LT(Links(u).distance_from_group(), 1e-12);
}

TEST_P(Update, BothAlgorithmsGiveTheStrongCouplingPlaquette) {
  for (const double beta : {0.0, 0.15 * n_ * n_}) {
    for (const Algorithm algorithm : {Algorithm::heatbath, Algorithm::metropolis}) {
      const Estimate found = plaquette({algorithm, beta, 0, n_ * n_, 20}, 20);
      // The first correction, from cubes, is 4 u^5.
      const double u = beta == 0 ? 0 : one_plaquette(n_, beta);
      EXPECT_NEAR(found.mean, u + 4 * std::pow(u, 5), 4 * found.error) << beta;
      EXPECT_LT(found.error, 1.5e-3);
      EXPECT_LT(Links(u_).distance_from_group(), 1e-14);
    }
  }
}

TEST_P(Update, BothAlgorithmsGiveEquipartitionAtWeakCoupling) {
  // For each generator, 3 (V - 1) transverse modes hold an action of 1/2, and 4 constant ones about 1/4.
  const double beta = 100.0 * n_ * n_;
  const double expected = (n_ * n_ - 1) / (4 * beta) * (1 - 1.0 / (3 * 256));
  for (const Algorithm algorithm : {Algorithm::heatbath, Algorithm::metropolis}) {
    const Estimate found = plaquette({algorithm, beta, 1, n_ * n_, 60}, 15);
    EXPECT_NEAR(1 - found.mean, expected, 4 * found.error + 3e-3 * expected);
    EXPECT_LT(found.error, 6e-3 * expected);
  }
}

TEST_P(Update, MetropolisIsTunedToHalfAcceptanceAndThenFrozen) {
  const UpdateScheme scheme{Algorithm::metropolis, 0.7 * n_ * n_, 0, 1, 40};
  ChainState state{.key = 6};
  set_cold(u_);
  while (state.updates < scheme.thermalisation) update(u_, state, scheme);
  const double step = state.metropolis_step;
  EXPECT_NEAR(update(u_, state, scheme), 0.5, 0.08);
  EXPECT_EQ(state.metropolis_step, step);
}

TEST_P(Update, OneMetropolisHitReachesEverySubgroup) {
  ChainState state{.key = 7};
  set_cold(u_);
  for (int i = 0; i < n_ * n_; ++i) update(u_, state, {Algorithm::metropolis, 0, 0, 1, 0});
  const Matrix link = Links(u_).at({}, 0);
  for (const Number& entry : link.at) EXPECT_GT(std::abs(entry), 0);
}

TEST_P(Update, ProjectsAStartThatIsOnlyNearlyUnitary) {
  std::vector<Number> numbers = download(thermalised(lattice_, n_).directions());
  for (Number& number : numbers) number *= 1 + 1e-7;
  upload(numbers, u_.directions());
  ChainState state{.key = 8};
  update(u_, state, {.beta = 3, .overrelaxation = 2});
  EXPECT_LT(Links(u_).distance_from_group(), 1e-14);
}

INSTANTIATE_TEST_SUITE_P(Colours, Update, testing::ValuesIn(built_colours()), testing::PrintToStringParamName());

}  // namespace
}  // namespace quarry
