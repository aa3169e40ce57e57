// Laws of the writers and readers together, on generated cases and on damaged files.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <complex>
#include <sstream>

#include "tests/formats/fuzzing.h"

namespace quarry::formats::samples {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// With a fixed seed, whatever RC_PARAMS says.
void holds(const std::function<void()>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = 40;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

int any_in(int least, int most) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1)); }

Description any_kind(const std::string& format) {
  std::array<int, 4> extents{};
  for (int& extent : extents) extent = format == "openqcd" ? 2 * any_in(1, 2) : any_in(1, 3);
  const std::vector<Description> kinds = kinds_held(format, extents);
  return kinds[any_in(0, static_cast<int>(kinds.size()) - 1)];
}

/// With the signed zero and the subnormals that a careless conversion loses.
std::vector<double> any_numbers(const Description& kind) {
  std::vector<double> numbers = random_numbers(kind, any_in(0, 1000));
  for (const double odd : {-0.0, 1e-42, 5e-324}) numbers[any_in(0, static_cast<int>(numbers.size()) - 1)] = odd;
  return numbers;
}

bool have_same_bits(const std::vector<double>& a, const std::vector<double>& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

class EveryFormat : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, EveryFormat, testing::ValuesIn(kFormatNames), [](const auto& info) { return info.param; });

TEST_P(EveryFormat, GivesBackTheDescriptionAndTheBitsThatWereWritten) {
  holds([&] {
    const Description kind = any_kind(GetParam());
    const std::vector<double> numbers = any_numbers(kind);
    const std::string file = written_file(kind, numbers, any_in(1, 20));
    RC_ASSERT(describe(file) == kind);
    RC_ASSERT(have_same_bits(read_links(file), kind.bits == 32 ? rounded(numbers) : numbers));
    RC_ASSERT(is_accepted(file));
  });
}

TEST_P(EveryFormat, HasBytesThatDependOnTheStoredLinksAlone) {
  holds([&] {
    const Description kind = any_kind(GetParam());
    const std::string file = written_file(kind, any_numbers(kind), any_in(1, 20));
    RC_ASSERT(file == written_file(kind, read_links(file)));
  });
}

TEST_P(EveryFormat, RefusesOrIgnoresAFlippedBit) {
  holds([&] {
    const Description kind = any_kind(GetParam());
    const std::string sound = written_file(kind, any_numbers(kind));
    std::string file = sound;
    char& byte = file[any_in(0, static_cast<int>(file.size()) - 1)];
    byte = static_cast<char>(byte ^ 1 << any_in(0, 7));
    if (!is_accepted(file)) return;
    // openQCD has only its plaquette, which cannot see the last digits.
    const auto is_near = [&](double a, double b) { return std::abs(a - b) <= (kind.format == "openqcd" ? 1e-4 : 0); };
    RC_ASSERT(std::ranges::equal(read_links(file), read_links(sound), is_near));
  });
}

TEST_P(EveryFormat, HoldsAFieldOfSeveralChunks) {
  // A plane of x and y is larger than a chunk.
  const Description kind{GetParam(), "SU(3)", 3, {86, 86, 2, 2}, GetParam() == "milc" ? 32 : 64};
  const std::vector<double> numbers = rounded(random_numbers(kind));
  EXPECT_TRUE(have_same_bits(read_links(written_file(kind, numbers)), numbers));
}

TEST_P(EveryFormat, RefusesToWriteWhatItCannotHold) {
  const std::array extents = {2, 2, 2, 2};
  const std::vector<Description> held = kinds_held(GetParam(), extents);
  for (Description kind : kinds_held("ildg", extents)) {
    kind.format = GetParam();
    if (std::ranges::count(held, kind) > 0) {
      EXPECT_EQ(describe(written_file(kind, random_numbers(kind))), kind);
    } else {
      EXPECT_THAT([&] { written_file(kind, {}); }, ThrowsMessage<std::invalid_argument>(HasSubstr("cannot hold")));
    }
  }
}

/// Overwrites, cuts, deletes or repeats, mostly within the header.
void mutate(std::string& file, std::mt19937& random) {
  const std::array<std::string, 6> words = {"\xff\xff\xff\x7f", std::string(8, '\0'), "-1", "99999999999", "\n", "<"};
  const std::size_t at = random() % std::min<std::size_t>(file.size() + 1, std::size_t{32} << random() % 10);
  const std::string& word = words[random() % words.size()];
  switch (random() % 8) {
    case 0:
      file.resize(at);
      break;
    case 1:
      file.erase(at, random() % 16);
      break;
    case 2:
      file.insert(at, file.substr(at, random() % 200));
      break;
    case 3:
    case 4:
      file.replace(at, word.size(), word);
      break;
    default:
      file.replace(at, 1, 1, static_cast<char>(random()));
  }
}

TEST_P(EveryFormat, SurvivesAShortFuzzingRun) {
  constexpr int kTrials = 1500;
  const std::vector<std::string> seeds = seed_files(GetParam());
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::string file = seeds[trial % seeds.size()];
    for (int count = 0; count <= trial % 3; ++count) mutate(file, random);
    ASSERT_NO_THROW(refused += is_accepted(file) ? 0 : 1) << "trial " << trial;
  }
  EXPECT_GT(refused, kTrials / 2);
}

TEST(GaugeWriter, RefusesANumberBeyondSinglePrecision) {
  const Description kind{"ildg", "U(1)", 1, {1, 1, 1, 1}, 32};
  EXPECT_THROW(written_file(kind, std::vector(8, 1e39)), std::domain_error);
}

TEST(MeanMeter, MeasuresAConstantFieldStrength) {
  // U_nu = exp(2 pi i x_mu / L_mu) has a flux through the plane of mu and nu alone.
  const Description kind{"ildg", "U(1)", 1, {3, 4, 5, 6}, 64};
  for (int mu = 0, stride = 1; mu < 4; stride *= kind.extents[mu++]) {
    const double angle = 2 * std::numbers::pi / kind.extents[mu];
    MeanMeter meter(kind);
    for (int site = 0; site < 360; ++site) {
      std::array<std::complex<double>, 4> links = {1, 1, 1, 1};
      links[(mu + 1) % 4] = std::polar(1.0, angle * (site / stride % kind.extents[mu]));
      meter.add({reinterpret_cast<const double*>(links.data()), 8});
    }
    EXPECT_NEAR(meter.means().plaquette, (5 + std::cos(angle)) / 6, 1e-15);
    EXPECT_NEAR(meter.means().link_trace, 0.75, 1e-15);
  }
}

TEST(MeanMeter, GivesOneForAPureGauge) {
  const Description kind{"ildg", "SU(3)", 3, {2, 3, 1, 4}, 64};
  const Links rotations = random_links(3, kind.extents);
  const auto* g = reinterpret_cast<const std::complex<double>*>(rotations.numbers.data());
  std::vector<std::complex<double>> links(24 * 36);
  for (int mu = 0, stride = 1; mu < 4; stride *= kind.extents[mu++]) {
    for (int site = 0; site < 24; ++site) {
      const int x = site / stride % kind.extents[mu];
      const int ahead = site + ((x + 1) % kind.extents[mu] - x) * stride;
      for (int i = 0; i < 27; ++i) {
        links[36 * site + 9 * mu + i / 3] += g[36 * site + i / 9 * 3 + i % 3] * conj(g[36 * ahead + i % 9]);
      }
    }
  }
  MeanMeter meter(kind);
  meter.add({reinterpret_cast<const double*>(links.data()), 2 * links.size()});
  EXPECT_NEAR(meter.means().plaquette, 1, 1e-13);
}

TEST(Nersc, IsWrittenWithTheHeaderThatOtherCodesNeed) {
  const Description kind{"nersc", "SU(2)", 2, {1, 2, 3, 4}, 32};
  std::vector<double> unit_links(24 * 32);
  for (std::size_t at = 0; at < unit_links.size(); at += 8) unit_links[at] = unit_links[at + 6] = 1;
  // The checksum is 192 times 0x3f800000, the bits of 1.0f.
  EXPECT_THAT(written_file(kind, unit_links),
              testing::StartsWith("BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU2_GAUGE_2x2\n"
                                  "DIMENSION_1 = 1\nDIMENSION_2 = 2\nDIMENSION_3 = 3\nDIMENSION_4 = 4\n"
                                  "BOUNDARY_1 = PERIODIC\nBOUNDARY_2 = PERIODIC\nBOUNDARY_3 = PERIODIC\n"
                                  "BOUNDARY_4 = PERIODIC\nCHECKSUM = a0000000\nLINK_TRACE = 1\nPLAQUETTE = 1\n"
                                  "SEQUENCE_NUMBER = 0\nFLOATING_POINT = IEEE32BIG\nEND_HEADER\n"));
}

const Description kOpenQcdKind{"openqcd", "SU(3)", 3, {2, 4, 6, 8}, 64};

TEST(OpenQcd, StoresTheEightLinksOfEachOddSite) {
  const std::vector<double> numbers = random_numbers(kOpenQcdKind);
  const std::string file = written_file(kOpenQcdKind, numbers);
  ASSERT_EQ(file.size(), 24 + 576 * 384);
  EXPECT_EQ(file.substr(0, 16), std::string("\x08\0\0\0\x02\0\0\0\x04\0\0\0\x06\0\0\0", 16));
  // The first odd site is z = 1, and the second z = 3. Each entry is x, y, z, t and the direction.
  const std::vector<std::array<int, 5>> first = {{0, 0, 1, 0, 3}, {0, 0, 1, 7, 3}, {0, 0, 1, 0, 0},
                                                 {1, 0, 1, 0, 0}, {0, 0, 1, 0, 1}, {0, 3, 1, 0, 1},
                                                 {0, 0, 1, 0, 2}, {0, 0, 0, 0, 2}, {0, 0, 3, 0, 3}};
  for (std::size_t i = 0; i < first.size(); ++i) {
    const auto [x, y, z, t, mu] = first[i];
    const auto link = numbers.begin() + 18 * (mu + 4 * (x + 2 * (y + 4 * (z + 6 * t))));
    EXPECT_EQ(file.substr(24 + 144 * i, 144), encode({3, {}, {link, link + 18}}, {.little = true})) << i;
  }
}

TEST(OpenQcd, IsHeldToItsLengthAndItsPlaquette) {
  const std::string file = written_file(kOpenQcdKind, random_numbers(kOpenQcdKind));
  EXPECT_THAT(refusal(file.substr(0, 5000)), HasSubstr("truncated"));
  // Two links change places.
  EXPECT_FALSE(is_accepted(file.substr(0, 24) + file.substr(168, 144) + file.substr(24, 144) + file.substr(312)));
  EXPECT_THAT([] { written_file({"openqcd", "SU(3)", 3, {2, 2, 3, 2}, 64}, {}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("even extents")));
}

}  // namespace
}  // namespace quarry::formats::samples
