#include <gtest/gtest.h>

#include <numbers>

#include "kernels/measure/gluon_propagator.h"
#include "kernels/measure/plaquette.h"
#include "kernels/measure/wilson_loops.h"
#include "tests/kernels/reference.h"

namespace quarry {
namespace {

using namespace reference;

constexpr double kRounding = 1e-13;

class Loops : public testing::TestWithParam<Group> {
 protected:
  const int n_ = GetParam().colours;
  const WholeLattice lattice_{{4, 5, 4, 6}};
  GaugeField u_ = thermalised(lattice_, GetParam());
  const Links links_{u_};
};

TEST_P(Loops, PlaquettesAgreeWithAPlainLoop) {
  Plaquettes expected{};
  for (const Coordinate& x : all_sites(lattice_.extents())) {
    for (int nu = 0; nu < kDirections; ++nu) {
      expected.link_trace += links_.at(x, nu).trace().real() / (4 * n_ * lattice_.volume());
      for (int mu = 0; mu < nu; ++mu) {
        const Number loop = links_.path(x, {{mu, 1}, {nu, 1}, {mu, -1}, {nu, -1}}).trace() / (1.0 * n_);
        (nu == kTime ? expected.temporal : expected.spatial) += loop.real() / (3 * lattice_.volume());
        expected.adjoint += std::norm(loop) / (6 * lattice_.volume());
      }
    }
  }
  const Plaquettes found = measure_plaquettes(u_);
  EXPECT_NEAR(found.all, (expected.spatial + expected.temporal) / 2, kRounding);
  EXPECT_NEAR(found.spatial, expected.spatial, kRounding);
  EXPECT_NEAR(found.temporal, expected.temporal, kRounding);
  EXPECT_NEAR(found.adjoint, expected.adjoint, kRounding);
  EXPECT_NEAR(found.link_trace, expected.link_trace, kRounding);
}

TEST_P(Loops, PolyakovLoopAgreesWithAPlainLoop) {
  for (const Coordinate& extents : {Coordinate{4, 6, 4, 6}, {2, 2, 2, 2}, {2, 4, 4, 4}, {3, 3, 3, 3}}) {
    const WholeLattice lattice(extents);
    const GaugeField u = thermalised(lattice, GetParam());
    const Links links(u);
    Number expected = 0;
    for (const Coordinate& x : all_sites(extents)) expected += links.path(x, {{kTime, extents[kTime]}}).trace();
    EXPECT_LT(std::abs(measure_polyakov_loop(u) - expected / (n_ * lattice.volume())), kRounding);
  }
}

TEST_P(Loops, RectanglesUpToTheExtentsAgreeWithAPlainLoop) {
  const WilsonLoops found = measure_wilson_loops(u_, 4, 6, no_progress);
  for (const auto& [r, t] : {std::pair{1, 1}, {2, 3}, {3, 1}, {4, 6}}) {
    double expected = 0;
    for (int mu = 0; mu < kTime; ++mu) expected += links_.loop(mu, r, kTime, t) / 3;
    EXPECT_NEAR(found.space_time[(r - 1) * 6 + t - 1], expected, kRounding);
  }
  ASSERT_EQ(found.all_planes_size, 2);
  double expected = 0;
  for (int plane = 0; plane < 16; ++plane) {
    if (plane / 4 != plane % 4) expected += links_.loop(plane / 4, 1, plane % 4, 2) / 12;
  }
  EXPECT_NEAR(found.all_planes[1], expected, kRounding);
  EXPECT_EQ(found.all_planes[1], found.all_planes[2]);
}

TEST_P(Loops, AllPlanesDoNotDependOnMaxT) {
  EXPECT_EQ(measure_wilson_loops(u_, 2, 1, no_progress).all_planes,
            measure_wilson_loops(u_, 3, 3, no_progress).all_planes);
  EXPECT_EQ(measure_wilson_loops(u_, 1, 3, no_progress).all_planes_size, 1);
}

TEST_P(Loops, AreGaugeInvariant) {
  const Plaquettes plaquettes = measure_plaquettes(u_);
  const Number polyakov = measure_polyakov_loop(u_);
  const WilsonLoops before = measure_wilson_loops(u_, 2, 3, no_progress);
  random_gauge_transform(u_, 9);
  EXPECT_GT(std::abs(measure_plaquettes(u_).link_trace - plaquettes.link_trace), 1e-6);
  EXPECT_NEAR(measure_plaquettes(u_).adjoint, plaquettes.adjoint, kRounding);
  EXPECT_LT(std::abs(measure_polyakov_loop(u_) - polyakov), kRounding);
  const WilsonLoops after = measure_wilson_loops(u_, 2, 3, no_progress);
  for (int i = 0; i < 6; ++i) EXPECT_NEAR(after.space_time[i], before.space_time[i], kRounding);
}

TEST_P(Loops, GluonPropagatorAgreesWithThePlainTransform) {
  constexpr double kBeta = 2.5;
  const Coordinate& extents = lattice_.extents();
  const auto plain = [&](const Coordinate& n) {
    double sum = 0;
    for (int mu = 0; mu < kDirections; ++mu) {
      Matrix mode(n_, 0);
      for (const Coordinate& x : all_sites(extents)) {
        double turns = 0.5 * n[mu] / extents[mu];
        for (int nu = 0; nu < kDirections; ++nu) turns += 1.0 * n[nu] * x[nu] / extents[nu];
        mode = mode + links_.at(x, mu).algebra_part(GetParam()) * std::polar(1.0, -2 * std::numbers::pi * turns);
      }
      sum += std::pow(mode.norm(), 2) * kBeta / (2 * n_);
    }
    return 2 * sum / ((n == Coordinate{} ? 4 : 3) * GetParam().generators() * lattice_.volume());
  };
  const GluonPropagator found = measure_gluon_propagator(u_, kBeta, 1);
  EXPECT_NEAR(found.propagator[0] / plain({}), 1, 1e-12);
  EXPECT_NEAR(found.p2[1], 1, 1e-14);
  EXPECT_NEAR(found.propagator[1] / plain({0, 0, 0, 1}), 1, 1e-12);
  EXPECT_NEAR(found.p2[3], 2, 1e-14);
  EXPECT_NEAR(2 * found.propagator[3] / (plain({1, 0, 0, 0}) + plain({0, 0, 1, 0})), 1, 1e-12);
}

INSTANTIATE_TEST_SUITE_P(Groups, Loops, testing::ValuesIn(built_groups({"U(1)", "SU(2)", "SU(3)", "SU(4)", "U(6)"})),
                         GroupName());

}  // namespace
}  // namespace quarry
