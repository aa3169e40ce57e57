#include <gtest/gtest.h>

#include <numbers>
#include <numeric>

#include "kernels/lattice/site_copy.h"
#include "kernels/measure/propagator.h"
#include "tests/kernels/reference.h"

namespace quarry {
namespace {

using namespace reference;

constexpr Coordinate kAntiperiodic{1, 1, 1, -1};

class Staggered : public testing::TestWithParam<int> {
 protected:
  /// A quark field on the host is [site][source][colour].
  [[nodiscard]] std::vector<Number> random_quarks(int sources, unsigned seed) const {
    return random_numbers(lattice_.local_volume() * sources * n_, seed);
  }

  [[nodiscard]] Field on_device(const std::vector<Number>& quarks, Sites parity) const {
    Field field(lattice_, parity, n_, static_cast<int>(quarks.size() / lattice_.local_volume() / n_));
    const std::size_t width = field.depth() * n_;
    std::vector<unsigned> all_slots(lattice_.local_volume());
    device::copy(all_slots.data(), lattice_.slots(), all_slots.size() * sizeof(unsigned));
    std::vector<unsigned> slots;
    std::vector<Number> numbers;
    for (std::size_t site = 0; site < all_slots.size(); ++site) {
      if (all_slots[site] / device::lanes() - field.packs().first >= field.packs().count) continue;
      slots.push_back(all_slots[site]);
      numbers.insert(numbers.end(), &quarks[site * width], &quarks[site * width] + width);
    }
    copy_sites_in({Buffer::holding(numbers).data(), Precision::float64, width}, Buffer::holding(slots).as<unsigned>(),
                  slots.size(), field);
    return field;
  }

  [[nodiscard]] std::vector<Number> plain_hop(const std::vector<Number>& in, const Coordinate& boundary) const {
    const Links links(u_);
    const Coordinate& extents = lattice_.extents();
    const std::size_t width = in.size() / lattice_.local_volume();
    std::vector<Number> out(in.size());
    for (const Coordinate& x : all_sites(extents)) {
      const Coordinate eta_exponent{x[3], x[3] + x[0], x[3] + x[0] + x[1], 0};
      for (int hop = 0; hop < 8; ++hop) {
        const int mu = hop / 2;
        const int sign = hop % 2 == 0 ? 1 : -1;
        const Coordinate y = wrapped(step(mu, sign, x), extents);
        const double factor = sign * std::pow(-1, eta_exponent[mu]) * (y == step(mu, sign, x) ? 1 : boundary[mu]);
        const Matrix link = links.path(x, {{mu, sign}});
        for (std::size_t i = 0; i < width * n_; ++i) {
          out[index_of(x, extents) * width + i / n_] +=
              factor * link(i / n_ % n_, i % n_) * in[index_of(y, extents) * width + i / n_ / n_ * n_ + i % n_];
        }
      }
    }
    return out;
  }

  [[nodiscard]] PropagatorReport propagator(const QuarkSource& source, const Stop& stop = {}) const {
    return measure_propagator(u_, 0.1, kAntiperiodic, source, stop, no_pulse);
  }

  const int n_ = GetParam();
  const WholeLattice lattice_{{4, 6, 2, 8}};
  GaugeField u_ = thermalised(lattice_, {n_});
};

TEST_P(Staggered, HopAgreesWithAPlainLoop) {
  for (const Coordinate& boundary : {kAntiperiodic, {-1, 1, -1, 1}}) {
    const StaggeredHop hop(u_, boundary);
    const std::vector<Number> in = random_quarks(2, 1);
    for (const Sites parity : {Sites::even, Sites::odd}) {
      Field difference = on_device(plain_hop(in, boundary), parity);
      hop.apply_axpby(difference, 1, difference, -1, on_device(in, opposite(parity)));
      for (const double miss : norm2(difference)) EXPECT_LT(miss, 1e-25);
    }
  }
}

TEST_P(Staggered, HopIsAntiHermitian) {
  const StaggeredHop hop(u_, kAntiperiodic);
  const Field a = on_device(random_quarks(1, 2), Sites::even);
  const Field b = on_device(random_quarks(1, 3), Sites::odd);
  Field da = Field::like(b);
  Field db = Field::like(a);
  hop.apply(da, a);
  hop.apply(db, b);
  EXPECT_GT(std::abs(real_dot(a, db)[0]), 1);
  EXPECT_NEAR(real_dot(a, db)[0], -real_dot(da, b)[0], 1e-11);
}

TEST_P(Staggered, FreeTraceIsTheSumOverMomenta) {
  set_cold(u_);
  double expected = 0;
  for (const Coordinate& k : all_sites(lattice_.extents())) {
    double sines = 0;
    for (int mu = 0; mu < kDirections; ++mu) {
      sines += std::pow(std::sin((2 * k[mu] + (mu == kTime ? 1 : 0)) * std::numbers::pi / lattice_.extents()[mu]), 2);
    }
    expected += n_ * 0.2 / (0.04 + 4 * sines) / lattice_.volume();
  }
  EXPECT_NEAR(propagator({.position = {1, 2, 1, 3}}).trace, expected, 1e-10);
}

TEST_P(Staggered, EverySourceObeysTheWardIdentity) {
  using Shape = QuarkSource::Shape;
  for (const Shape shape : {Shape::point, Shape::wall, Shape::z2, Shape::gaussian}) {
    const PropagatorReport report = propagator({shape, {1, 0, 0, 6}, 4});
    EXPECT_LE(report.residual, 1e-10);
    EXPECT_NEAR(0.2 * std::accumulate(report.pion.begin(), report.pion.end(), 0.0) / report.trace, 1, 1e-8);
    EXPECT_GT(report.pion[0], report.pion[4]);
  }
}

TEST_P(Staggered, SourcesLieOnOneSliceWithUnitWeight) {
  using Shape = QuarkSource::Shape;
  const WholeLattice lattice({16, 16, 16, 2});
  Field b(lattice, Sites::all, n_, n_);
  for (const auto& [shape, tolerance] :
       {std::pair{Shape::wall, 0.0}, {Shape::z2, 1e-15}, {Shape::gaussian, 4.0 / 64}}) {
    fill_source(b, {shape, {0, 0, 0, 1}, 5});
    EXPECT_EQ(norm2_by_time(b)[0], 0);
    EXPECT_NEAR(norm2_by_time(b)[1] / (4096 * n_), 1, tolerance);
    Field wall = Field::like(b);
    fill_source(wall, {Shape::wall, {0, 0, 0, 1}});
    EXPECT_NEAR(real_dot(b, wall)[0] / 4096, shape == Shape::wall ? 1 : 0, 3.0 / 64);
  }
}

TEST_P(Staggered, PointPionIsGaugeInvariant) {
  const PropagatorReport before = propagator({});
  random_gauge_transform(u_, 6);
  const PropagatorReport after = propagator({});
  for (int t = 0; t < 8; ++t) EXPECT_NEAR(after.pion[t] / before.pion[t], 1, 1e-8);
}

TEST_P(Staggered, ASourceHasTheSameBitsAloneAsInABatch) {
  const StaggeredHop hop(u_, kAntiperiodic);
  const std::vector<Number> alone = random_quarks(1, 7);
  std::vector<Number> batch(3 * alone.size());
  for (std::size_t i = 0; i < alone.size(); ++i) batch[i / n_ * 3 * n_ + n_ + i % n_] = alone[i];
  batch[0] = 1;
  const auto solve = [&](const std::vector<Number>& b) {
    return solve_staggered(hop, 0.1, {on_device(b, Sites::even), on_device(b, Sites::odd)}, {}, no_pulse);
  };
  const StaggeredSolution one = solve(alone);
  const StaggeredSolution three = solve(batch);
  EXPECT_EQ(three.iterations[1], one.iterations[0]);
  EXPECT_EQ(three.iterations[2], 0);
  EXPECT_EQ(norm2(three.x.odd)[1], norm2(one.x.odd)[0]);
}

TEST_P(Staggered, SolverFailsWithoutConvergenceOrOnANaN) {
  EXPECT_THROW((void)propagator({}, {.max_iterations = 5}), NumericalError);
  EXPECT_THROW((void)propagator({}, {.tolerance = 1e-19}), NumericalError);
  EXPECT_THROW((void)propagator({}, {.tolerance = 1e-300}), NumericalError);
  std::vector<Number> numbers = download(u_.directions());
  numbers[77] = std::nan("");
  upload(numbers, u_.directions());
  EXPECT_THROW((void)propagator({}), NumericalError);
}

INSTANTIATE_TEST_SUITE_P(Colours, Staggered, testing::ValuesIn(quark_colours()), testing::PrintToStringParamName());

}  // namespace
}  // namespace quarry
