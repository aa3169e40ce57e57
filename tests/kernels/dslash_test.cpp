#include <numbers>

#include "kernels/dirac/staggered_dslash.h"
#include "kernels/gauge/photon.h"
#include "tests/kernels/quark_fixture.h"

namespace quarry {
namespace {

using namespace reference;

using StaggeredDslash = QuarkFixture;

std::vector<Number> dslash_of(const DslashLinks& links, const Field& in) {
  const Field rounded = in.copy_in(links.format().precision());
  Field out = Field::like(rounded);
  for (const Sites parity : {Sites::even, Sites::odd}) {
    Field half = out.checkerboard(parity);
    staggered_dslash(links, half, rounded.checkerboard(opposite(parity)));
  }
  return to_host(out);
}

std::vector<LinkFormat> all_formats(int colours) {
  std::vector<LinkFormat> formats;
  for (const LinkStorage storage : {LinkStorage::float64, LinkStorage::float32, LinkStorage::fixed16}) {
    for (const int reals : {kWholeLink, 12, 10, kCayleyLink, 8}) {
      if (colours == 3 || reals == kWholeLink) formats.push_back({storage, reals});
    }
  }
  return formats;
}

double rounding_of(const LinkFormat& format) {
  const double unit = format.storage == LinkStorage::float64   ? 1e-15
                      : format.storage == LinkStorage::float32 ? 1e-7
                                                               : 3e-5;
  return (format.reals == 8 ? 100 : 10) * unit;
}

TEST_P(StaggeredDslash, AgreesWithAPlainLoopOverEveryPath) {
  const std::vector<Number> in = random_quarks(4, 1);
  for (StaggeredAction action : {kNaive, kAsqtad, kHisq}) {
    action.boundary = {-1, 1, -1, -1};
    EXPECT_LT(distance(dslash_of(staggered_links(u_, action), on_device(in)), plain_dslash(u_, action, in)), 1e-13);
  }
}

TEST_P(StaggeredDslash, UsesLinksThatAreNotQuiteUnitaryAsTheyAre) {
  u_ = u_.copy_in(Precision::float32).copy_in(Precision::float64);
  const std::vector<Number> in = random_quarks(1, 1);
  EXPECT_LT(distance(dslash_of(staggered_links(u_, kAsqtad), on_device(in)), plain_dslash(u_, kAsqtad, in)), 1e-13);
}

TEST_P(StaggeredDslash, IsTheSameInEveryFormatButForRounding) {
  const GaugeField charged = charged_links(u_, draw_photon(lattice_, 1), 0.7);
  for (const int rhs_count : {1, 2, 5, 7}) {
    const Field in = on_device(random_quarks(rhs_count, 2));
    for (const StaggeredAction& action : {kNaive, kAsqtad, kHisq}) {
      const DslashLinks exact = staggered_links(charged, action);
      const std::vector<Number> expected = dslash_of(exact, in);
      for (const LinkFormat& format : all_formats(n_)) {
        EXPECT_LT(distance(dslash_of(exact.in(format), in), expected), rounding_of(format)) << format.reals;
      }
    }
  }
}

TEST_P(StaggeredDslash, CompressesAUnitField) {
  set_cold(u_);
  const DslashLinks exact = staggered_links(u_, kNaive);
  const Field in = on_device(random_quarks(1, 2));
  for (const LinkFormat& format : all_formats(n_)) {
    // With 8 reals, a modulus of 0 is the root of a rounding error.
    const double rounding = format.reals == 8 ? std::sqrt(rounding_of(format)) : rounding_of(format);
    EXPECT_LT(distance(dslash_of(exact.in(format), in), dslash_of(exact, in)), rounding) << format.reals;
  }
}

TEST_P(StaggeredDslash, LosesNoDigitsInNineRealsWhereverTheEigenvaluesLie) {
  if (n_ != 3) GTEST_SKIP() << "only three colours are compressed";
  // Every choice of three eighth roots of unity, on the diagonal or shifted round it.
  std::vector<Number> links;
  for (unsigned link = 0; link < kDirections * lattice_.local_volume(); ++link) {
    Matrix m(3, 0);
    for (int i = 0; i < 3; ++i)
      m(i, (i + link / 512) % 3) = std::polar(1.0, std::numbers::pi / 4 * (link >> 3 * i & 7));
    links.insert(links.end(), m.at.begin(), m.at.end());
  }
  upload(links, u_.directions());
  const DslashLinks exact = staggered_links(u_, kNaive);
  const Field in = on_device(random_quarks(1, 2));
  for (const LinkStorage storage : {LinkStorage::float64, LinkStorage::float32, LinkStorage::fixed16}) {
    const LinkFormat format{storage, kCayleyLink};
    EXPECT_LT(distance(dslash_of(exact.in(format), in), dslash_of(exact, in)), rounding_of(format));
  }
}

TEST_P(StaggeredDslash, KeepsLinksOfAnySizeIn16Bits) {
  const Field in = on_device(random_quarks(1, 2));
  for (const double u0 : {0.1, 3.0}) {
    StaggeredAction action = kAsqtad;
    action.u0 = u0;
    const DslashLinks exact = staggered_links(u_, action);
    EXPECT_LT(distance(dslash_of(exact.in({LinkStorage::fixed16}), in), dslash_of(exact, in)),
              rounding_of({LinkStorage::fixed16}));
  }
}

TEST_P(StaggeredDslash, IsAntiHermitianEvenWithRoundedLinks) {
  const DslashLinks exact = staggered_links(u_, kHisq);
  const Field a = on_device(random_quarks(1, 2));
  const Field b = on_device(random_quarks(1, 3));
  for (const LinkFormat& format : all_formats(n_)) {
    const DslashLinks links = exact.in(format);
    const double a_db = real_dot(a, on_device(dslash_of(links, b)))[0];
    EXPECT_GT(std::abs(a_db), 1);
    EXPECT_NEAR(a_db, -real_dot(on_device(dslash_of(links, a)), b)[0],
                format.storage == LinkStorage::float64 ? 1e-11 : 1e-4);
  }
}

TEST_P(StaggeredDslash, LeavesInactiveRightHandSidesAlone) {
  const DslashLinks links = staggered_links(u_, kNaive);
  const std::vector<Number> before = random_quarks(6, 4);
  const Field in = on_device(random_quarks(6, 5));
  const std::vector<Number> all = dslash_of(links, in);
  for (const RhsMask active : {RhsMask{0b000100}, RhsMask{0b110101}}) {
    Field out = on_device(before);
    staggered_dslash(links, out, in, {.active = active});
    std::vector<Number> expected = before;
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = active[i / n_ % 6] ? all[i] : before[i];
    EXPECT_TRUE(to_host(out) == expected);
  }
}

/// A CPU's pack has sites half a lattice apart, so each extent must exceed twice the 6 layers that read a halo.
TEST_P(StaggeredDslash, HasTheSameBitsWithHalosForcedOnInItsInteriorAndBoundaryPacks) {
  if (n_ != usual_colours()) GTEST_SKIP() << "halos do not depend on the colours, and the lattice is large";
  Geometry geometry(MPI_COMM_SELF, {8, 16, 16, 16}, {1, 1, 1, 1});
  const std::vector<Number> numbers = random_numbers(volume_of(geometry.extents) * n_, 6);
  const auto result = [&] {
    const Lattice lattice(geometry);
    const DslashLinks links = staggered_links(thermalised(lattice, {n_}, 1), kHisq).in({LinkStorage::fixed16});
    const StencilTable& table = lattice.tables(Precision::float32).stencil_table(Sites::odd, links.offsets());
    EXPECT_GT(std::ranges::count(table.reads_ghost, false), 0);
    EXPECT_EQ(std::ranges::count(table.reads_ghost, true) > 0, geometry.forced_halos.any());
    return dslash_of(links, to_device(lattice, SiteType::colour_vector(n_), numbers));
  };
  const std::vector<Number> expected = result();
  geometry.forced_halos.set();
  EXPECT_TRUE(result() == expected);
}

TEST_P(StaggeredDslash, RefusesToProjectASingularLink) {
  for (Field& links : u_.directions()) set_zero(links);
  EXPECT_THROW(staggered_links(u_, kHisq), NumericalError);
}

INSTANTIATE_TEST_SUITE_P(Colours, StaggeredDslash, testing::ValuesIn(quark_colours()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace quarry
