// The laws that every monomial of the action must obey.
#include <gtest/gtest.h>

#include "kernels/hmc/hmc.h"
#include "tests/kernels/estimate.h"
#include "tests/kernels/plain_quarks.h"
#include "tests/kernels/plain_weights.h"

namespace quarry {
namespace {

using namespace reference;
using Scheme = Integration::Scheme;

struct Case {
  std::string name;
  /// The gauge couplings are given per generator, and are scaled for each group.
  Theory theory;
  bool is_open = false;
  Group group{};
};

void PrintTo(const Case& one, std::ostream* out) { *out << one.name; }  // NOLINT(readability-identifier-naming)

std::vector<Case> all_cases() {
  const WilsonAction clover{{-1, 1, 1, -1}, 1.2};
  const WilsonAction shamir{.wall = DomainWall{2, 1.2, 1, 0}};
  const WilsonAction mobius{{1, -1, 1, -1}, 0, DomainWall{4, 1.1, 1.6, 0.4}};
  StaggeredAction twisted_hisq = kHisq;
  twisted_hisq.boundary = {-1, 1, -1, 1};
  const std::vector<Case> gauge{{"plaquettes", {{0.7}}},
                                {"rectangles_and_adjoint", {{0.7, -0.1, 0.2}}},
                                {"open_rectangles_and_adjoint", {{0.7, -0.1, 0.2}}, true},
                                {"one_loop", {one_loop_symanzik(0.8, 0.7, true, 3)}}};
  const std::vector<Case> quarks{
      {"staggered_4", {{0.6}, {{kNaive, 0.3, 4}}}},
      {"staggered_6", {{0.6}, {{kNaive, 0.3, 6}}}},
      {"asqtad_3_ratios", {{0.6}, {{kAsqtad, 0.3, 3, {0.8}}}}},
      {"hisq_2_1_1", {{0.6}, {{twisted_hisq, 0.3, 2}, {twisted_hisq, 0.5, 1}, {kHisq, 0.9, 1}}}},
      {"wilson_1", {{0.6}, {{WilsonAction{}, -0.1, 1}}}},
      {"clover_3_ratios", {{0.6}, {{clover, 0.2, 3, {1}}}}},
      {"shamir_2", {{0.6}, {{shamir, 0.1, 2, {0.5}}}}},
      {"shamir_1_light", {{0.6}, {{shamir, 0.002, 1}}}},
      {"mobius_3", {{0.6}, {{mobius, 0.2, 3}}}},
      {"stout_staggered_2", {{0.6}, {{.action = kNaive, .mass = 0.3, .stout = {0.15, 2}}}}},
      {"stout_shamir_2", {{0.6}, {{.action = shamir, .mass = 0.1, .stout = {0.1, 1}}}}},
      {"open_stout_clover_2_1", {{0.6}, {{.action = clover, .mass = 0.4, .stout = {0.1, 2}}, {clover, 0.5, 1}}}, true},
      {"twisted_2_ratios", {{0.6}, {{WilsonAction{}, {-0.5, -0.3}, 2, {{-0.5, 0.8}}}}}},
      {"twisted_clover_2_ratios", {{0.6}, {{clover, {0.1, 0.3}, 2, {{0.1, 0.9}}}}}},
      {"split_doublet", {{0.6}, {{WilsonAction{}, {-0.3, 0.5, 0.3}}}}},
      {"split_clover_doublet", {{0.6}, {{clover, {0.1, 0.5, 0.3}}}}},
      {"mobius_1_ratios", {{0.6}, {{mobius, 0.05, 1, {0.3}}}}},
      {"dsdr", {{0.6}, {}, Dsdr{1.2, 0.3, 1.5}}}};
  std::vector<Case> cases;
  const auto add = [&](Case one, Group group) {
    one.theory.gauge.beta *= group.generators();
    one.theory.gauge.beta_adjoint *= group.generators();
    cases.push_back(
        {one.name + (group.is_special ? "_SU" : "_U") + std::to_string(group.colours), one.theory, one.is_open, group});
  };
  for (const Group group : built_groups({"U(1)", "U(2)", "SU(2)", "SU(3)", "SU(5)"})) {
    for (const Case& one : gauge) add(one, group);
  }
  for (const int colours : quark_colours()) {
    for (const Case& one : quarks) add(one, {colours});
  }
  return cases;
}

Momenta random_momenta(const GaugeField& u, std::uint64_t key) {
  Momenta p(u);
  p.draw({key, Purpose::momentum});
  return p;
}

GaugeField moved_along(const GaugeField& u, const Momenta& p, double time) {
  GaugeField moved = u.copy();
  p.move(moved, time);
  return moved;
}

class Dynamics : public testing::TestWithParam<Case> {
 protected:
  [[nodiscard]] static Potential potential() { return {monomials_of(GetParam().theory), {1e-12, 1e-12}, no_progress}; }
  [[nodiscard]] static GaugeField field_on(const Lattice& lattice, int updates = 2) {
    return thermalised(lattice, GetParam().group, updates, GetParam().is_open);
  }
  /// Statistical tests are slow, so they skip the larger groups. SU(4) has no code that SU(2) lacks.
  [[nodiscard]] static bool has_statistics() { return GetParam().group.colours <= usual_colours(); }

  const WholeLattice lattice_{{2, 4, 2, 6}};
  const WholeLattice smallest_{{2, 2, 2, GetParam().is_open ? 4 : 2}};
  GaugeField u_ = field_on(lattice_);
};

TEST_P(Dynamics, ForceIsTheDerivativeOfTheActionWhichStartsAsTheNormOfItsNoise) {
  constexpr double kStep = 1e-4;
  Potential s = potential();
  const std::vector<double> drawn = s.heatbath(u_, 1, 0);
  const std::vector<double> here = s.actions(u_);
  const Momenta direction = random_momenta(u_, 2);
  const std::vector<double> ahead = s.actions(moved_along(u_, direction, kStep));
  const std::vector<double> behind = s.actions(moved_along(u_, direction, -kStep));
  Momenta total(u_);
  for (std::size_t i = 0; i < here.size(); ++i) {
    SCOPED_TRACE(s.monomials()[i].name);
    EXPECT_NEAR(here[i], drawn[i], 1e-10 * std::abs(drawn[i]));
    Evaluation on(u_, {true, 1e-11}, no_progress);
    on.smear(s.monomials()[i].stout);
    s.monomials()[i].monomial->add_gradient(on);
    Momenta force(u_);
    force.push(on.whole_gradient(), u_, 1);
    total.add(1, force);
    const double size = force.energy();
    force.add(1, direction);
    // dS/dtau = -2 P.F
    EXPECT_NEAR((ahead[i] - behind[i]) / (2 * kStep), size + direction.energy() - force.energy(),
                1e-6 * std::sqrt(size));
  }

  // The first kick evaluates each monomial alone, and the second lets them share their work.
  const double size = total.energy();
  for (int level = 0; level < 2 * s.levels(); ++level) s.kick(total, u_, level / 2, -0.5);
  EXPECT_LT(total.energy(), 1e-18 * size);
}

TEST_P(Dynamics, TrajectoryIsReversibleAndErrsAsItsOrderSays) {
  const GaugeField start = field_on(smallest_);
  Potential s = potential();
  const double action = sum_of(s.heatbath(start, 3, 0));
  for (const auto& [scheme, order, length] :
       {std::tuple{Scheme::leapfrog, 2, 0.02}, {Scheme::omelyan, 2, 0.02}, {Scheme::force_gradient, 4, 0.08}}) {
    // One trajectory's leading error may be small by chance.
    std::array<double, 2> squares{};
    for (int run = 0; run < 6; ++run) {
      const Integration integration{scheme, length, 1 + run % 2};
      GaugeField u = start.copy();
      Momenta p = random_momenta(u, 4 + run / 2);
      const double before = action + p.energy();
      integrate(s, integration, u, p);
      squares[run % 2] += std::pow(sum_of(s.actions(u)) + p.energy() - before, 2);
      if (run > 0) continue;
      p.add(-2, p);
      integrate(s, integration, u, p);
      EXPECT_LT(distance(download(u.directions()), download(start.directions())), 1e-12);
    }
    EXPECT_NEAR(std::log2(squares[0] / squares[1]) / 2, order, 0.6);
  }
}

TEST_P(Dynamics, MeanOfExpMinusDeltaHIsOne) {
  if (!has_statistics()) GTEST_SKIP();
  GaugeField u = field_on(smallest_, 6);
  // A step that is too long for the stiffest action would keep the chain from equilibrium. Gauge steps are cheap.
  const bool has_quarks = potential().monomials().size() > 1;
  const HmcScheme scheme{GetParam().theory, {Scheme::leapfrog, 0.4, has_quarks ? 2 : 8}, {1e-4}, 5};
  HmcState state{.key = 5};
  std::vector<double> samples;
  while (state.updates < (has_quarks ? 60 : 1000)) {
    const double delta_h = run_trajectory(u, state, scheme, no_progress).delta_h;
    if (state.updates > 10) samples.push_back(std::exp(-delta_h));
  }
  const Estimate found = estimate(samples);
  EXPECT_NEAR(found.mean, 1, 4 * found.error);
  EXPECT_LT(found.error, 0.2);
}

/// Over pseudofermions drawn at u, the mean of exp(S(u) - S(v)) is the ratio of the weights of v and u.
TEST_P(Dynamics, WeightIsThatOfExactDeterminantsAndPlainLoops) {
  const Theory& theory = GetParam().theory;
  Potential s = potential();
  EXPECT_NEAR(s.heatbath(u_, 6, 0).front(), plain_gauge_action(u_, theory.gauge), 1e-9);
  if (!has_statistics() || s.monomials().size() == 1) return;

  // The mean force is the direction in which the weight stands out best from the noise.
  const GaugeField u = field_on(smallest_);
  Momenta force(u);
  for (int draw = 0; draw < 10; ++draw) {
    s.heatbath(u, 7, draw);
    for (int level = 0; level + 1 < s.levels(); ++level) s.kick(force, u, level, 1);
  }
  const GaugeField v = moved_along(u, force, 0.05 / std::sqrt(force.energy()));
  std::vector<double> samples;
  for (int draw = 0; draw < 160; ++draw) {
    const std::vector<double> before = s.heatbath(u, 8, draw);
    const std::vector<double> after = s.actions(v);
    samples.push_back(std::exp(sum_of(before) - before.front() - sum_of(after) + after.front()));
  }
  const Estimate found = estimate(samples);
  const double exact = std::exp(plain_log_weight_of_sea(v, theory) - plain_log_weight_of_sea(u, theory));
  EXPECT_NEAR(found.mean, exact, 4 * found.error);
  EXPECT_LT(found.error, 0.06 * (exact - 1));
}

INSTANTIATE_TEST_SUITE_P(Terms, Dynamics, testing::ValuesIn(all_cases()),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace quarry
