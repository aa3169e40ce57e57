// What holds for every format, and the formats with a plain header: MILC and NERSC.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cmath>
#include <random>

#include "kernels/formats/file_source.h"
#include "tests/formats/sample_files.h"
#include "tests/formats/scratch_folder.h"

namespace quarry::formats::samples {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::StartsWith;
using testing::ThrowsMessage;

const std::string kFullDoubles = "DATATYPE = 4D_SU3_GAUGE_3x3\nFLOATING_POINT = IEEE64BIG";

std::vector<std::string> in_every_format(const Links& links) {
  return {milc_file(links), nersc_file(links, kFullDoubles), ildg_file(links)};
}

TEST(GaugeReader, RefusesAFlippedBit) {
  for (std::string file : in_every_format(random_links(3))) {
    file[file.size() / 2] ^= 1;
    EXPECT_THAT(refusal(file), StartsWith("sample: wrong checksum"));
  }
}

TEST(GaugeReader, NamesTheSiteOfANumberThatIsNotFinite) {
  for (const double number : {std::nan(""), -HUGE_VAL}) {
    Links links = random_links(3);
    links.numbers[72 * (1 + 2 * 2 + 6 * 3) + 71] = number;
    for (const std::string& file : in_every_format(links)) {
      EXPECT_THAT(refusal(file), AllOf(HasSubstr("[1, 2, 0, 3]"), HasSubstr("not finite")));
    }
  }
}

TEST(GaugeReader, RefusesAFileCutAnywhereBeforeItsLastLink) {
  const Links links = random_links(3, {1, 1, 1, 2});
  for (const std::string& file : in_every_format(links)) {
    const std::size_t end = std::min(file.size(), file.rfind("\x45\x67\x89\xAB"));
    for (std::size_t size = 0; size < end; ++size) ASSERT_THAT(refusal(file.substr(0, size)), StartsWith("sample: "));
  }
}

TEST(GaugeReader, RefusesExtentsThatDoNotFitTheLength) {
  Links links = random_links(3);
  // One has the true volume, and the last overflows.
  for (const auto& extents : std::vector<std::array<int, 4>>{
           {2, 3, 1, 2}, {0, 3, 1, 4}, {4096, 4096, 4096, 4096}, {-2, -3, 1, 4}, {1 << 30, 1 << 30, 1 << 30, 1}}) {
    links.extents = extents;
    for (const std::string& file : in_every_format(links)) EXPECT_THROW(describe(file), BadFile);
  }
}

TEST(GaugeReader, GivesTheTrueLinksOrBadFileWhenAHeaderByteIsDamaged) {
  std::mt19937 random(1);
  for (const std::string& sound : in_every_format(random_links(3, {1, 2, 1, 1}))) {
    const std::vector<double> truth = read_links(sound);
    for (int trial = 0; trial < 2000; ++trial) {
      std::string file = sound;
      file[random() % 450] = static_cast<char>(random());
      if (refusal(file) == "accepted") {
        ASSERT_EQ(read_links(file), truth);
      }
    }
  }
}

TEST(GaugeReader, RefusesAFileThatContradictsTheJob) {
  for (const std::string& file : in_every_format(random_links(3))) {
    EXPECT_EQ(refusal(file, {"SU(3)", {{2, 3, 1, 4}}}), "accepted");
    EXPECT_THAT(refusal(file, {"SU(2)", {}}), HasSubstr("group is SU(3), but SU(2) was asked for"));
    EXPECT_THAT(refusal(file, {{}, {{4, 1, 3, 2}}}), HasSubstr("lattice is [2, 3, 1, 4]"));
  }
}

TEST(GaugeReader, RefusesWhatIsNoConfiguration) {
  EXPECT_EQ(refusal(""), "sample: the file is empty");
  EXPECT_THAT(refusal("beta = 6.0\n"), HasSubstr("known format"));
}

TEST(GaugeReader, ReadsALargeFileInFewBoundedPieces) {
  const Links links = random_links(3, {8, 8, 8, 16});
  const std::string file = ildg_file(links);
  MemorySource source(file);
  GaugeReader reader(source, "sample", {});
  EXPECT_THAT(source.read_sizes, testing::Each(testing::Le(64 << 10)));
  std::vector<double> numbers(links.numbers.size());
  for (std::size_t at = 0; at < numbers.size(); at += 72) reader.read(std::span(numbers).subspan(at, 72));
  EXPECT_TRUE(numbers == links.numbers);
  EXPECT_THAT(source.read_sizes, AllOf(testing::SizeIs(4), testing::Each(testing::Lt(file.size()))));
  EXPECT_THROW(reader.read(std::span(numbers).first(72)), std::invalid_argument);
}

TEST(Milc, IsReadInEitherByteOrder) {
  const Links links = random_links(3);
  for (const bool little : {false, true}) EXPECT_EQ(read_links(milc_file(links, little)), rounded(links.numbers));
  EXPECT_THAT(describe(milc_file(links)),
              testing::FieldsAre("milc", "SU(3)", 3, links.extents, 32, testing::IsEmpty()));
}

TEST(Milc, RefusesASiteList) {
  std::string file = milc_file(random_links(3));
  file[87] = 1;
  EXPECT_THAT(refusal(file), HasSubstr("site list"));
}

TEST(Nersc, IsReadInEveryPrecisionAndByteOrder) {
  const Links links = random_links(3);
  for (const int bits : {32, 64}) {
    for (const bool little : {false, true}) {
      // Without a suffix, the checksum tells.
      for (const char* suffix : {little ? "LITTLE" : "BIG", ""}) {
        const auto keys = fmt::format("DATATYPE = 4D_SU3_GAUGE_3x3\nFLOATING_POINT = IEEE{}{}", bits, suffix);
        EXPECT_EQ(read_links(nersc_file(links, keys, {bits, little})),
                  bits == 32 ? rounded(links.numbers) : links.numbers);
      }
    }
  }
  EXPECT_EQ(read_links(nersc_file(links, "DATATYPE = 4D_SU3_GAUGE_3x3", {.bits = 32})), rounded(links.numbers));
}

TEST(Nersc, RebuildsTheLastRowOfEveryGroup) {
  for (int n = 2; n <= 6; ++n) {
    const Links links = random_links(n);
    const auto keys = fmt::format("DATATYPE = 4D_SU{}_GAUGE\nFLOATING_POINT = IEEE64BIG", n);
    EXPECT_THAT(read_links(nersc_file(links, keys, {.drops_row = true})), Pointwise(DoubleNear(1e-13), links.numbers));
  }
}

TEST(Nersc, TellsTheRowsOfSu4ByTheLength) {
  const Links links = random_links(4);
  EXPECT_EQ(read_links(nersc_file(links, "DATATYPE = 4D_SU4_GAUGE\nFLOATING_POINT = IEEE64BIG")), links.numbers);
}

TEST(Nersc, AllowsUntidyHeaders) {
  const Links links = random_links(3);
  const std::string file = nersc_file(
      links,
      "free text\nNOTE = a=b\nNOTE = c\nPLAQUETTE =\n  FLOATING_POINT=IEEE64BIG \r\nDATATYPE\t= 4D_SU3_GAUGE_3x3");
  EXPECT_EQ(read_links(replaced(file, "CHECKSUM = ", "CHECKSUM =   0000")), links.numbers);
  EXPECT_EQ(read_links(replaced(file, "CHECKSUM", "UNKNOWN")), links.numbers);
}

TEST(Nersc, NamesWhatIsWrongWithAHeader) {
  const std::string file = nersc_file(random_links(3), kFullDoubles);
  EXPECT_THAT(refusal(replaced(file, "DIMENSION_2", "X")), HasSubstr("no DIMENSION_2"));
  EXPECT_THAT(refusal(replaced(file, "_2 = 3", "_2 = 3\x1b")), HasSubstr(R"(DIMENSION_2 is "3\x1b")"));
  EXPECT_THAT(refusal(replaced(file, "END_", "DIMENSION_1 = 4\nEND_")), HasSubstr("DIMENSION_1 twice"));
  EXPECT_THAT(refusal(replaced(file, "SU3", "SP4")), HasSubstr("4D_SP4_GAUGE_3x3"));
  EXPECT_THAT(refusal(replaced(file, "IEEE64BIG", "TIDSP32")), HasSubstr("TIDSP32"));
  EXPECT_THAT(refusal(replaced(file, "END_", std::string(70'000, '\n') + "END_")), HasSubstr("too long"));
  EXPECT_THAT(refusal(file + "\n"), HasSubstr("wrong length"));
}

TEST(Nersc, HoldsTheLinksToTheStatedMeans) {
  MemorySource source(nersc_file(random_links(3), kFullDoubles + "\nPLAQUETTE = 0.594850\nLINK_TRACE = +1.5e-3"));
  const GaugeReader reader(source, "sample", {});
  EXPECT_TRUE(reader.states_means());
  EXPECT_NO_THROW(reader.verify(0.594859, 0.001509));
  EXPECT_THAT([&] { reader.verify(0.594861, 0.0015); }, ThrowsMessage<BadFile>(HasSubstr("wrong plaquette")));
  EXPECT_THAT([&] { reader.verify(0.59485, 0.0016); }, ThrowsMessage<BadFile>(HasSubstr("wrong link trace")));
  EXPECT_THROW(reader.verify(std::nan(""), 0.0015), BadFile);

  MemorySource silent(nersc_file(random_links(3), kFullDoubles));
  EXPECT_FALSE(GaugeReader(silent, "sample", {}).states_means());
}

TEST(FileSource, ReadsARangeUntilTheFileShrinks) {
  const ScratchFolder folder;
  const auto path = folder.write("data", "abcdef");
  FileSource source(path);
  std::string bytes(3, ' ');
  source.read(2, std::as_writable_bytes(std::span(bytes)));
  EXPECT_EQ(source.size(), 6);
  EXPECT_EQ(bytes, "cde");
  resize_file(path, 2);
  EXPECT_THROW(source.read(2, std::as_writable_bytes(std::span(bytes))), BadFile);
}

TEST(FileSource, RefusesWhatIsNoRegularFile) {
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo((folder.path() / "fifo").c_str(), 0600), 0);
  const auto opening = [&](const char* name) {
    return [path = folder.path() / name] { const FileSource source(path); };
  };
  EXPECT_THAT(opening("absent"), ThrowsMessage<BadFile>(HasSubstr("absent: No such file")));
  EXPECT_THAT(opening("."), ThrowsMessage<BadFile>(HasSubstr("is a directory")));
  EXPECT_THAT(opening("fifo"), ThrowsMessage<BadFile>(HasSubstr("fifo: is not a regular file")));
}

}  // namespace
}  // namespace quarry::formats::samples
