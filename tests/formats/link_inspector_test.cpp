// Links that are outside their group, the two kinds of edge in time that may be, and what headers say of their origin.
#include <gmock/gmock.h>

#include "kernels/formats/time_slices.h"
#include "tests/formats/sample_files.h"
#include "tests/formats/written_files.h"

namespace quarry::formats::samples {
namespace {

using testing::HasSubstr;

/// Multiplies the time links of the last slice, but for the first `spared`.
Links with_last_time_links_times(Links links, double factor, std::size_t spared = 0) {
  const std::size_t link = 2 * links.colours * links.colours;
  for (std::size_t site = links.sites() - links.sites() / links.extents[3] + spared; site < links.sites(); ++site) {
    for (std::size_t i = 0; i < link; ++i) links.numbers[(4 * site + 3) * link + i] *= factor;
  }
  return links;
}

std::string verdict_on(const Links& links) {
  MemorySource source(ildg_file(links));
  GaugeReader reader(source, "sample", {});
  reader.read_all([](std::span<const double> /*links*/) {});
  try {
    reader.verify_group();
  } catch (const BadFile& fault) {
    return fault.what();
  }
  return reader.is_open() ? "open" : "periodic";
}

TEST(LinkInspector, RefusesALinkThatIsFurtherThanRoundingFromItsGroup) {
  for (int n = 2; n <= 6; ++n) {
    Links links = random_links(n);
    links.numbers = rounded(links.numbers);
    EXPECT_EQ(verdict_on(links), "periodic");
    links.numbers[8 * n * n + 1] += 0.01;
    EXPECT_THAT(verdict_on(links), HasSubstr("site [1, 0, 0, 0] is not unitary"));
  }
  Links signed_row = random_links(3);
  for (int i = 0; i < 6; ++i) signed_row.numbers[i] *= -1;
  EXPECT_THAT(verdict_on(signed_row), HasSubstr("determinant is not 1"));
}

TEST(LinkInspector, UndoesAnAntiperiodicSignOnlyIfTheWholeSliceHasIt) {
  for (const int n : {3, 5}) {
    const Links links = random_links(n);
    const Links negated = with_last_time_links_times(links, -1);
    EXPECT_EQ(verdict_on(negated), "periodic");
    EXPECT_EQ(read_links(ildg_file(negated)), links.numbers);
    EXPECT_THAT(verdict_on(with_last_time_links_times(links, -1, 1)), HasSubstr("determinant"));
    EXPECT_THAT(verdict_on(with_last_time_links_times(negated, -1, 2)), HasSubstr("determinant"));
  }
}

TEST(LinkInspector, HoldsAHeadersMeansAgainstTheLinksAsTheyWereSaved) {
  const Links negated = with_last_time_links_times(random_links(3), -1);
  MemorySource source(written_file({"nersc", "SU(3)", 3, negated.extents, 64}, negated.numbers));
  GaugeReader reader(source, "sample", {});
  MeanMeter meter(reader.description());
  reader.read_all([&](std::span<const double> links) { meter.add(links); });
  EXPECT_NO_THROW(reader.verify(meter.means().plaquette, meter.means().link_trace));
}

TEST(LinkInspector, KnowsOpenBoundariesOnlyIfTheWholeSliceHasThem) {
  const Links links = random_links(3);
  EXPECT_EQ(verdict_on(with_last_time_links_times(links, 0)), "open");
  EXPECT_THAT(verdict_on(with_last_time_links_times(links, 0, 1)), HasSubstr("not unitary"));
}

TEST(Provenance, ComesBackFromEveryFormatThatHasAHeaderForIt) {
  const Links links = random_links(3);
  const Provenance provenance{{"chain", "00ff"}, {"update", "0"}, {"generate.fermion.0.mass", "-1e-05"}};
  for (const char* format : {"ildg", "scidac", "nersc", "hdf5"}) {
    const Description description{format, "SU(3)", 3, links.extents, 64, provenance};
    EXPECT_EQ(describe(written_file(description, links.numbers)), description) << format;
  }
}

TEST(Provenance, TakesOtherProgramsUpdatesAndNothingUnsafe) {
  const Links links = random_links(3);
  const auto of_nersc = [&](const std::string& keys) {
    return describe(nersc_file(links, "DATATYPE = 4D_SU3_GAUGE_3x3\nFLOATING_POINT = IEEE64BIG\n" + keys)).provenance;
  };
  const Provenance counted{{"update", "40"}};
  EXPECT_EQ(of_nersc("SEQUENCE_NUMBER = 40"), counted);
  EXPECT_EQ(of_nersc("SEQUENCE_NUMBER = 0\nQUARRY_chain = </quarry>"), Provenance{});
  EXPECT_EQ(describe(lime_record("xlf-info", " trajectory nr = 40\n beta = 6") + ildg_file(links)).provenance, counted);
}

TEST(Milc, NamesItsEarlyFormat) {
  const std::string start("\xda\xe7\0\0\4\0\0\0\4\0\0\0\4\0\0\0\4\0\0\0", 20);
  EXPECT_THAT(refusal(start + std::string(1000, '\0')), HasSubstr("early format of MILC"));
}

}  // namespace
}  // namespace quarry::formats::samples
