// Rational approximations and their ranges, and the chain around a trajectory.
#include "kernels/hmc/hmc.h"

#include <gmock/gmock.h>

#include <set>

#include "kernels/dirac/source.h"
#include "kernels/gauge/link_maps.h"
#include "kernels/hmc/eofa_monomial.h"
#include "kernels/hmc/schur.h"
#include "tests/kernels/plain_quarks.h"

namespace quarry {
namespace {

using namespace reference;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Remez, MeetsItsToleranceOnTheWholeRange) {
  for (const auto& [power, range, tolerance] : {std::tuple{-0.5, Range{1e-4, 30}, 1e-12},
                                                {0.125, {4e-6, 28}, 1e-12},
                                                {-0.96, {1e-13, 10}, 1e-12},
                                                {0.5, {3, 4}, 1e-12},
                                                {-0.25, {0.1, 1}, 1e-6},
                                                {-0.75, {1e-8, 50}, 1e-6}}) {
    const Rational r = approximate_power(power, range, tolerance);
    long double worst = 0;
    for (int i = 0; i <= 5000; ++i) {
      const long double x = range.low * std::pow(range.high / range.low, i / 5000.0);
      long double sum = r.constant;
      for (std::size_t k = 0; k < r.shifts.size(); ++k) sum += r.residues[k] / (x + r.shifts[k]);
      worst = std::max(worst, std::abs(sum / std::pow(x, static_cast<long double>(power)) - 1));
    }
    EXPECT_LT(worst, tolerance) << power;
    EXPECT_GT(worst, tolerance / 1000) << "its degree is too high at " << power;
    EXPECT_THAT(r.shifts, testing::Each(testing::Gt(0)));
  }
  EXPECT_THROW(approximate_power(0.5, {1e-20, 1}, 1e-6), NumericalError);
}

TEST(OneLoopSymanzik, HasMilcsCoefficients) {
  const GaugeAction hisq = one_loop_symanzik(6, 0.86, true, 4);
  EXPECT_NEAR(hisq.c1 / hisq.c0(), -0.0260850, 1e-6);
  EXPECT_NEAR(hisq.c2 / hisq.c0(), 0.0038950, 1e-6);
  EXPECT_DOUBLE_EQ(one_loop_symanzik(6, 1, false, 3).c1, -0.05);
}

class Hmc : public testing::Test {
 protected:
  const Group group_{quark_colours().front()};
  const GaugeAction gauge_{0.7 * group_.generators()};
  const WholeLattice lattice_{{2, 2, 4, 4}};
  GaugeField u_ = thermalised(lattice_, group_);
  HmcState state_{.key = 9};
  const Progress progress_ = no_progress;
};

TEST_F(Hmc, NoiseDiffersInEveryComponentOfALongFifthDimension) {
  Field field(lattice_, Sites::all, SiteType::numbers(3072));
  fill_gaussian_noise(field, {1, Purpose::pseudofermion});
  const std::vector<Number> numbers = download({&field, 1});
  std::set<double> distinct;
  for (int c = 0; c < field.components(); ++c) distinct.insert(numbers[c].real());
  EXPECT_EQ(distinct.size(), field.components());
}

TEST_F(Hmc, MomentaHaveHalfAUnitOfEnergyInEachGenerator) {
  const WholeLattice lattice({6, 6, 6, 6});
  for (const Group group : built_groups()) {
    Momenta p(GaugeField(lattice, group));
    p.draw({1, Purpose::momentum});
    const double halves = 2 * lattice.volume() * group.generators();
    EXPECT_NEAR(p.energy(), halves, 4 * std::sqrt(halves)) << group.name();
  }
}

TEST_F(Hmc, RangeWidensUntilItCoversTheSpectrum) {
  const WilsonAction action{.wall = DomainWall{4}};
  Evaluation on(u_, {false, 1e-10}, progress_);
  Schur s(on, action, {0.02});
  const Field b = s.gaussian({1, Purpose::pseudofermion});
  Range range{0.5, 0.6};
  const Field once = apply_power(on, s.squared(), {-0.5, b, &range}).sum(b);
  Field twice = apply_power(on, s.squared(), {-0.5, once, &range}).sum(once);
  axpby(twice, -1, apply_inverse(on, s.squared(), b), 1);
  EXPECT_LT(norm2(twice).front(), 1e-15 * norm2(once).front());
  const double least = s.fermion().find_modes(0.02, {1}, progress_).values.front();
  EXPECT_THAT(range.low, AllOf(testing::Lt(least / 1.9), testing::Gt(least / 10)));
}

TEST_F(Hmc, OddDomainWallFlavourSolvesUnequalMassesNearlyAsFastAsEqualOnes) {
  const WilsonRatio ratio{{.wall = DomainWall{8}}, 0.01, 1.0};
  const WholeLattice lattice({4, 4, 4, 4});
  const GaugeField u = thermalised(lattice, group_);
  const auto odd = eofa_monomial(ratio);
  Evaluation heatbath(u, {false, 1e-8}, progress_);
  odd->heatbath(heatbath, {1, Purpose::pseudofermion});
  Evaluation of_both(u, {true, 1e-7}, progress_);
  odd->add_gradient(of_both);

  Evaluation of_equal(u, {true, 1e-7}, progress_);
  Schur s(of_equal, ratio.action, ratio.light);
  apply_inverse(of_equal, s.squared(), s.gaussian({1, Purpose::pseudofermion}));
  // Without the balanced basis, the two solves take at least three times as many.
  EXPECT_LT(of_both.iterations, 2.7 * of_equal.iterations);
}

TEST_F(Hmc, ForceThroughANearlySingularLinkIsBounded) {
  const int n = group_.colours;
  Field m = Field::like(u_[0]);
  std::vector<Number> diagonal(lattice_.local_volume() * n * n);
  for (std::size_t i = 0; i < diagonal.size(); ++i)
    diagonal[i] = i % (n * n) == 0 ? 1e-7 : i % (n * n) % (n + 1) == 0 ? 1 : 0;
  upload(diagonal, {&m, 1});
  Field w = m.copy();
  project_into_group(w, {n, false});
  Field gradient = Field::like(m);
  upload(std::vector(diagonal.size(), Number(0, 1)), {&gradient, 1});
  pull_back_projection(gradient, m, w);
  EXPECT_NEAR(download({&gradient, 1}).front().imag(), 1 / std::sqrt(5e-5), 0.01);
}

TEST_F(Hmc, RejectionRestoresEveryBitButNotInTheWarmup) {
  const HmcScheme scheme{.theory = {gauge_}, .integration = {.length = 3, .steps = 1}, .warmup = 1};
  HmcState late{.key = 9, .updates = 1};
  const std::vector<Number> before = download(u_.directions());
  EXPECT_FALSE(run_trajectory(u_, late, scheme, progress_).accepted);
  EXPECT_EQ(late.updates, 2);
  EXPECT_EQ(download(u_.directions()), before);
  EXPECT_GT(run_trajectory(u_, state_, scheme, progress_).delta_h, 30);
  EXPECT_NE(download(u_.directions()), before);
}

TEST_F(Hmc, FailureNamesTheTermAndKeepsTheField) {
  const std::vector<Number> before = download(u_.directions());
  const auto run = [&](const HmcScheme& scheme) {
    return [&, scheme] { run_trajectory(u_, state_, scheme, progress_); };
  };
  EXPECT_THAT(run({{gauge_, {{kNaive, 9}, {kNaive, 0.01}}}, {}, {.max_iterations = 12}}),
              ThrowsMessage<NumericalError>(AllOf(HasSubstr("term fermion1"), HasSubstr("raise max_iterations"))));
  EXPECT_THAT(run({{gauge_, {{kNaive, 1e-9}}}}), ThrowsMessage<NumericalError>(HasSubstr("fermion0: its spectrum")));
  EXPECT_THAT(run({{{std::nan("")}}}), ThrowsMessage<NumericalError>(HasSubstr("gauge: it is not finite")));
  EXPECT_EQ(state_.updates, 0);
  EXPECT_EQ(download(u_.directions()), before);
}

TEST_F(Hmc, TunedStepsGiveFourAcceptancesInFiveAndThenFreeze) {
  for (const int first_steps : {2, 60}) {
    const HmcScheme scheme{{gauge_}, {Integration::Scheme::leapfrog, 1, first_steps}, {}, 50, 100};
    HmcState state{.key = 10};
    while (state.updates < 100) run_trajectory(u_, state, scheme, progress_);
    const double frozen = state.tuned_steps;
    double accepted = 0;
    while (state.updates < 400) accepted += run_trajectory(u_, state, scheme, progress_).accepted ? 1 : 0;
    EXPECT_NEAR(accepted / 300, 0.8, 0.1);
    EXPECT_EQ(state.tuned_steps, frozen);
  }
}

}  // namespace
}  // namespace quarry
