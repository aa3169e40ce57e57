#include <numbers>

#include "kernels/gauge/photon.h"
#include "tests/kernels/quark_fixture.h"

namespace quarry {
namespace {

using namespace reference;

using StaggeredHop = QuarkFixture;

std::vector<Number> hopped(const DslashLinks& hop, const EvenOdd& in) {
  const int sources = in.even.rhs_count();
  EvenOdd rounded = even_odd_fields(hop, sources);
  rounded.even.assign(in.even);
  rounded.odd.assign(in.odd);
  EvenOdd out = even_odd_fields(hop, sources);
  hop.apply(out.even, rounded.odd);
  hop.apply(out.odd, rounded.even);
  return to_host(out);
}

std::vector<LinkForm> all_forms(int colours) {
  std::vector<LinkForm> forms;
  for (const Storage storage : {Storage::float64, Storage::float32, Storage::fixed16}) {
    for (const int reals : {kWholeLink, 12, 10, kCayleyLink, 8}) {
      if (colours == 3 || reals == kWholeLink) forms.push_back({storage, reals});
    }
  }
  return forms;
}

double rounding_of(const LinkForm& form) {
  const double unit = form.storage == Storage::float64 ? 1e-15 : form.storage == Storage::float32 ? 1e-7 : 3e-5;
  return (form.reals == 8 ? 100 : 10) * unit;
}

TEST_P(StaggeredHop, AgreesWithAPlainLoopOverEveryPath) {
  const std::vector<Number> in = random_quarks(4, 1);
  for (StaggeredAction action : {kNaive, kAsqtad, kHisq}) {
    action.boundary = {-1, 1, -1, -1};
    EXPECT_LT(distance(hopped(staggered_links(u_, action), on_device(in)), plain_hop(u_, action, in)), 1e-13);
  }
}

TEST_P(StaggeredHop, UsesLinksThatAreNotQuiteUnitaryAsTheyAre) {
  u_ = u_.copy_in(Precision::float32).copy_in(Precision::float64);
  const std::vector<Number> in = random_quarks(1, 1);
  EXPECT_LT(distance(hopped(staggered_links(u_, kAsqtad), on_device(in)), plain_hop(u_, kAsqtad, in)), 1e-13);
}

TEST_P(StaggeredHop, IsTheSameInEveryFormButForRounding) {
  const GaugeField charged = charged_links(u_, draw_photon(lattice_, 1), 0.7);
  for (const int sources : {1, 2, 5, 7}) {
    const EvenOdd in = on_device(random_quarks(sources, 2));
    for (const StaggeredAction& action : {kNaive, kAsqtad, kHisq}) {
      const DslashLinks exact = staggered_links(charged, action);
      const std::vector<Number> expected = hopped(exact, in);
      for (const LinkForm& form : all_forms(n_)) {
        EXPECT_LT(distance(hopped(exact.in(form), in), expected), rounding_of(form)) << form.reals;
      }
    }
  }
}

TEST_P(StaggeredHop, CompressesAUnitField) {
  set_cold(u_);
  const DslashLinks exact = staggered_links(u_, kNaive);
  const EvenOdd in = on_device(random_quarks(1, 2));
  for (const LinkForm& form : all_forms(n_)) {
    // With 8 reals, a modulus of 0 is the root of a rounding error.
    const double rounding = form.reals == 8 ? std::sqrt(rounding_of(form)) : rounding_of(form);
    EXPECT_LT(distance(hopped(exact.in(form), in), hopped(exact, in)), rounding) << form.reals;
  }
}

TEST_P(StaggeredHop, LosesNoDigitsInNineRealsWhereverTheEigenvaluesLie) {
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
  const EvenOdd in = on_device(random_quarks(1, 2));
  for (const Storage storage : {Storage::float64, Storage::float32, Storage::fixed16}) {
    const LinkForm form{storage, kCayleyLink};
    EXPECT_LT(distance(hopped(exact.in(form), in), hopped(exact, in)), rounding_of(form));
  }
}

TEST_P(StaggeredHop, KeepsLinksOfAnySizeIn16Bits) {
  const EvenOdd in = on_device(random_quarks(1, 2));
  for (const double u0 : {0.1, 3.0}) {
    StaggeredAction action = kAsqtad;
    action.u0 = u0;
    const DslashLinks exact = staggered_links(u_, action);
    EXPECT_LT(distance(hopped(exact.in({Storage::fixed16}), in), hopped(exact, in)), rounding_of({Storage::fixed16}));
  }
}

TEST_P(StaggeredHop, IsAntiHermitianEvenWithRoundedLinks) {
  const DslashLinks exact = staggered_links(u_, kHisq);
  const EvenOdd a = on_device(random_quarks(1, 2));
  const EvenOdd b = on_device(random_quarks(1, 3));
  for (const LinkForm& form : all_forms(n_)) {
    const DslashLinks hop = exact.in(form);
    const double a_db = real_dot(a, on_device(hopped(hop, b)))[0];
    EXPECT_GT(std::abs(a_db), 1);
    EXPECT_NEAR(a_db, -real_dot(on_device(hopped(hop, a)), b)[0], form.storage == Storage::float64 ? 1e-11 : 1e-4);
  }
}

TEST_P(StaggeredHop, LeavesInactiveSourcesAlone) {
  const DslashLinks hop = staggered_links(u_, kNaive);
  const std::vector<Number> before = random_quarks(6, 4);
  const EvenOdd in = on_device(random_quarks(6, 5));
  const std::vector<Number> all = hopped(hop, in);
  for (const RhsMask active : {RhsMask{0b000100}, RhsMask{0b110101}}) {
    EvenOdd out = on_device(before);
    hop.apply(out.even, in.odd, {.active = active});
    hop.apply(out.odd, in.even, {.active = active});
    std::vector<Number> expected = before;
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = active[i / n_ % 6] ? all[i] : before[i];
    EXPECT_TRUE(to_host(out) == expected);
  }
}

TEST_P(StaggeredHop, HasTheSameBitsWithHalosForcedOn) {
  Geometry geometry(MPI_COMM_SELF, {8, 4, 6, 10}, {1, 1, 1, 1});
  const std::vector<Number> in = random_numbers(volume_of(geometry.extents) * n_, 6);
  const auto result = [&] {
    const Lattice lattice(geometry);
    const DslashLinks hop = staggered_links(thermalised(lattice, {n_}, 1), kHisq);
    return hopped(hop.in({Storage::fixed16}), to_device(lattice, n_, in));
  };
  const std::vector<Number> expected = result();
  geometry.forces_halos = true;
  EXPECT_TRUE(result() == expected);
}

TEST_P(StaggeredHop, RefusesToProjectASingularLink) {
  for (Field& links : u_.directions()) set_zero(links, kAllRhs);
  EXPECT_THROW(staggered_links(u_, kHisq), NumericalError);
}

INSTANTIATE_TEST_SUITE_P(Colours, StaggeredHop, testing::ValuesIn(quark_colours()), testing::PrintToStringParamName());

}  // namespace
}  // namespace quarry
