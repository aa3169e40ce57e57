// LIME files: reading ILDG and SciDAC, and writing ILDG.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "kernels/formats/gauge_writer.h"
#include "tests/formats/sample_files.h"

namespace quarry::formats::samples {
namespace {

using testing::DoubleNear;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Pointwise;

const std::string kDoubles = "<precision>64</precision>";

std::string binary(const Links& links, const Storage& storage = {}) {
  return lime_record("ildg-binary-data", encode(links, storage));
}

std::string scidac_record(const std::string& datatype, int colours, const std::string& precision, int count = 4,
                          int rows = 0) {
  return lime_record("scidac-private-record-xml",
                     fmt::format("<datatype>{}</datatype><precision>{}</precision><colors>{}</colors>"
                                 "<datacount>{}</datacount><typesize>{}</typesize>",
                                 datatype, precision, colours, count,
                                 (rows > 0 ? rows : colours) * colours * (precision == "F" ? 8 : 16)));
}

std::string scidac_dims(const std::string& dims) {
  return lime_record("scidac-private-file-xml", "<dims>" + dims + "</dims>");
}

ByteSink appending_to(std::string& file) {
  return [&file](std::span<const std::byte> bytes) {
    file.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
}

std::string written(const Links& links, std::size_t slabs = 1) {
  std::string file;
  GaugeWriter writer({"ildg", fmt::format("SU({})", links.colours), links.colours, links.extents, 64},
                     appending_to(file));
  const std::size_t slab = links.numbers.size() / slabs;
  for (std::size_t i = 0; i < slabs; ++i) writer.write(std::span(links.numbers).subspan(i * slab, slab));
  return file;
}

TEST(Ildg, IsReadForEveryGroup) {
  for (int n = 1; n <= 6; ++n) {
    const Links links = random_links(n);
    const std::string unitary =
        ildg_format(links, fmt::format("<field>u{}gauge</field>{}", n, kDoubles)) + binary(links);
    EXPECT_THAT(describe(unitary),
                FieldsAre("ildg", fmt::format("U({})", n), n, links.extents, 64, testing::IsEmpty()));
    EXPECT_EQ(read_links(unitary), links.numbers);
    if (n == 1) continue;
    EXPECT_EQ(describe(ildg_file(links)).group, fmt::format("SU({})", n));
    EXPECT_EQ(read_links(ildg_file(links)), links.numbers);
  }
}

TEST(Ildg, ChecksumHoldsAroundEachPeriodOfTheRotations) {
  for (const int sites : {1, 898, 899, 900, 1798, 1799, 2700}) {
    EXPECT_EQ(refusal(ildg_file(random_links(2, {sites, 1, 1, 1}))), "accepted") << sites;
  }
}

TEST(Ildg, RebuildsARowOfSpecialGroupsOnly) {
  const Links links = random_links(3);
  const std::string data = encode(links, {.bits = 32, .drops_row = true});
  const auto file = [&](const std::string& field) {
    return ildg_format(links, "<field>" + field + "</field><rows>2</rows><precision>32</precision>") +
           lime_record("ildg-binary-data", data) + scidac_checksum(data, links.sites());
  };
  EXPECT_THAT(read_links(file("su3gauge")), Pointwise(DoubleNear(1e-6), links.numbers));
  EXPECT_THAT(refusal(file("u3gauge")), HasSubstr("U(3) links cannot be stored in 2 rows"));
  EXPECT_THAT(refusal(file("sp4gauge")), HasSubstr("sp4gauge"));
}

TEST(Ildg, AllowsTheQuirksOfRealFiles) {
  const Links links = random_links(3);
  const auto [a, b] = scidac_sums(encode(links), links.sites());
  const std::string unknown = lime_record("xlf-info", std::string(100'001, 'x'));
  const std::string sums = fmt::format("\n<suma> 0x{:08x}</suma><sumb>{:08X} </sumb>\n\n.", a, b);
  const std::string file = unknown + ildg_format(links, "<a b=\"unclosed><precision>\n 64 </precision>") + unknown +
                           binary(links) + unknown + lime_record("scidac-checksum", sums);
  ASSERT_EQ(file.back(), '\0');
  for (const std::string& variant : {file, file + "\n", file.substr(0, file.rfind('.') + 1)}) {
    EXPECT_EQ(read_links(variant), links.numbers);
    EXPECT_THAT(refusal(replaced(variant, fmt::format("{:08x}", a), "00000001")), HasSubstr("wrong checksum"));
  }
  EXPECT_EQ(read_links(ildg_format(links, kDoubles) + binary(links) + "\n"), links.numbers);
}

TEST(Ildg, RefusesAFileOfSeveralFields) {
  const Links links = random_links(3);
  EXPECT_THAT(refusal(ildg_file(links) + ildg_file(links)), HasSubstr("several fields"));
  EXPECT_THAT(refusal(ildg_format(links, kDoubles) + binary(links) + binary(links)), HasSubstr("several fields"));
}

TEST(Ildg, RefusesADamagedChecksumRecord) {
  const std::string file = ildg_file(random_links(3));
  const std::size_t record = file.rfind("\x45\x67\x89\xAB");
  EXPECT_THAT(refusal(file.substr(0, record + 20)), HasSubstr("truncated"));
  EXPECT_THAT(refusal(file.substr(0, record + 150)), HasSubstr("truncated"));
  EXPECT_THAT(refusal(std::string(file).replace(record, 1, "?")), HasSubstr("corrupt"));
  EXPECT_THAT(refusal(replaced(file, "<suma>", "<sumc>")), HasSubstr("no <suma>"));
}

TEST(Ildg, LimitsWhatADescriptionMayCost) {
  const Links links = random_links(3);
  EXPECT_THAT(refusal(ildg_format(links, kDoubles + std::string(1 << 20, ' ')) + binary(links)), HasSubstr("limit"));
  EXPECT_THAT(refusal(ildg_file(links).replace(8, 8, 8, '\xff')), HasSubstr("truncated"));
  std::string records;
  for (int i = 0; i <= 10'000; ++i) records += lime_record("note", "");
  EXPECT_THAT(refusal(records), HasSubstr("more than 10000"));
}

TEST(Ildg, TakesFromTheJobWhatABareFileDoesNotSay) {
  const Links links = random_links(2);
  const Expectation job{"SU(2)", links.extents};
  EXPECT_EQ(read_links(binary(links), job), links.numbers);
  EXPECT_EQ(read_links(binary(links, {.bits = 32}), job), rounded(links.numbers));
  EXPECT_THAT(refusal(binary(links), {"SU(2)", {}}), HasSubstr("give lattice"));
  EXPECT_THAT(refusal(binary(links), {{}, links.extents}), HasSubstr("not SU(3) links"));
}

TEST(Scidac, IsDescribedByItsPrivateRecords) {
  const Links links = random_links(2);
  const std::string file = scidac_dims("2 3  1 4 ") + scidac_record("QDP_F2_ColorMatrix", 2, "F") +
                           lime_record("scidac-binary-data", encode(links, {.bits = 32}));
  EXPECT_THAT(describe(file), FieldsAre("scidac", "SU(2)", 2, links.extents, 32, testing::IsEmpty()));
  EXPECT_EQ(read_links(file), rounded(links.numbers));
  EXPECT_EQ(describe(file, {"U(2)", {}}).group, "U(2)");
  EXPECT_THAT(refusal(file, {"SU(3)", {}}), HasSubstr("group is SU(2)"));
}

TEST(Scidac, TakesGridsExtentsFromItsOwnRecord) {
  const Links links = random_links(3);
  const std::string file = lime_record("grid-format",
                                       "<a><elem>9</elem></a><dimension>\n<elem>2</elem><elem>3</elem><elem>1</elem>"
                                       "<elem>4</elem></dimension><boundary><elem>PERIODIC</elem></boundary>") +
                           scidac_record("GRID_D_LorentzVector4_ColourMatrix3", 3, "D") + binary(links);
  EXPECT_THAT(describe(file), FieldsAre("scidac", "SU(3)", 3, links.extents, 64, testing::IsEmpty()));
}

TEST(Scidac, TellsAGaugeFieldByItsSizesWhateverItsLabel) {
  const Links links = random_links(3);
  for (const char* label : {"QUDA_DNc3_GaugeField", "Lattice"}) {
    EXPECT_EQ(read_links(scidac_dims("2 3 1 4") + scidac_record(label, 3, "D") + binary(links)), links.numbers);
  }
}

TEST(Scidac, RefusesOtherFields) {
  const std::string data = binary(random_links(3));
  const std::string dims = scidac_dims("2 3 1 4");
  EXPECT_THAT(refusal(dims + scidac_record("QDP_D3_DiracFermion", 3, "D", 4, 4) + data), HasSubstr("DiracFermion"));
  EXPECT_THAT(refusal(dims + scidac_record("QDP_D3_ColorMatrix", 3, "D", 1) + data), HasSubstr("not a gauge"));
  EXPECT_THAT(refusal(scidac_dims("2 3 1 4 1") + data), HasSubstr("more than four"));
}

TEST(IldgWriter, WritesWhatIsReadBackExactly) {
  for (int n = 2; n <= 6; ++n) {
    const Links links = random_links(n);
    EXPECT_THAT(describe(written(links)),
                FieldsAre("ildg", fmt::format("SU({})", n), n, links.extents, 64, testing::IsEmpty()));
    EXPECT_EQ(read_links(written(links)), links.numbers);
  }
}

TEST(IldgWriter, GivesTheSameBytesWhateverTheSlabs) {
  const Links links = random_links(3, {8, 8, 8, 4});
  const std::string file = written(links);
  EXPECT_TRUE(file == written(links, links.sites()));
  const auto [a, b] = scidac_sums(encode(links), links.sites());
  EXPECT_NE(file.find(fmt::format("<suma>{:08x}</suma><sumb>{:08x}</sumb>", a, b)), std::string::npos);
}

TEST(IldgWriter, WritesTheRecordsThatOtherCodesNeed) {
  const std::string file = written(random_links(3));
  std::vector<std::string> records;
  std::size_t at = 0;
  while (at < file.size()) {
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(file.at(at + i)); };
    records.push_back(fmt::format("{} {:x}", &file[at + 16], byte(6)));
    at += 144 + (byte(14) * 256 + byte(15) + 7) / 8 * 8;
  }
  EXPECT_EQ(at, file.size());
  EXPECT_THAT(records, testing::ElementsAre("scidac-private-file-xml 80", "scidac-file-xml 40",
                                            "scidac-private-record-xml 80", "scidac-record-xml 0", "ildg-format 0",
                                            "ildg-data-lfn 0", "ildg-binary-data 0", "scidac-checksum 40"));
  // The private records describe the links too.
  EXPECT_THAT(describe(replaced(file, "ildg-format", "some-format")),
              FieldsAre("scidac", "SU(3)", 3, std::array{2, 3, 1, 4}, 64, testing::IsEmpty()));
}

TEST(IldgWriter, RefusesANumberThatIsNotFinite) {
  Links links = random_links(3);
  links.numbers.back() = std::nan("");
  EXPECT_THROW(written(links), std::domain_error);
}

TEST(WriteBigEndian, GivesIeeeBytesMostSignificantFirst) {
  std::string bytes;
  write_big_endian(std::array{1.0, -2.5}, appending_to(bytes));
  EXPECT_EQ(bytes, std::string("\x3f\xf0\0\0\0\0\0\0\xc0\x04\0\0\0\0\0\0", 16));
}

}  // namespace
}  // namespace quarry::formats::samples
