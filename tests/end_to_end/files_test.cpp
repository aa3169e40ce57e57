// quarry info, quarry convert, and the step save.
#include <set>

#include "common/system/launch.h"
#include "tests/end_to_end/harness.h"
#include "tests/formats/sample_files.h"

namespace quarry::test {
namespace {

namespace samples = formats::samples;
using testing::ElementsAre;
using testing::HasSubstr;

class GaugeFiles : public testing::Test {
 protected:
  static Json info(const std::string& file) { return json_of(quarry_command({"info", file}))["files"][0]; }

  /// The message of a command that must end with status 2.
  static std::string refusal(const Words& arguments) {
    const Outcome outcome = run(quarry_command(arguments));
    EXPECT_EQ(outcome.status, 2) << outcome.err;
    return outcome.err;
  }

  [[nodiscard]] std::set<std::string> names() const {
    std::set<std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) found.insert(entry.path().filename());
    return found;
  }

  TempFolder folder;
  samples::Links links = samples::random_links(3, {2, 4, 2, 2});
  std::string milc = folder.write("in", samples::milc_file(links));
};

TEST_F(GaugeFiles, KeepTheirDigestThroughEveryFormat) {
  const Json original = info(milc);
  EXPECT_EQ(original["format"], "milc");
  EXPECT_EQ(original["lattice"], Json({2, 4, 2, 2}));
  std::string from = milc;
  for (const std::string format : {"ildg", "scidac", "nersc", "openqcd", "hdf5", "milc"}) {
    const std::string to = folder / ("out." + format);
    json_of(quarry_command({"convert", from, to}));
    const Json found = info(to);
    EXPECT_EQ(found["format"], format);
    EXPECT_EQ(found["precision"], format == "milc" ? "single" : "double");
    EXPECT_EQ(found["checksum"], format == "openqcd" ? "absent" : "verified");
    EXPECT_EQ(found["digest"], original["digest"]);
    from = to;
  }
  json_of(quarry_command({"convert", milc, folder / "a.ildg", "--format", "NERSC", "--precision", "single"}));
  EXPECT_EQ(info(folder / "a.ildg")["header_means"], "verified");
  EXPECT_EQ(info(folder / "a.ildg")["precision"], "single");
}

TEST_F(GaugeFiles, InfoGoesOnPastADamagedFile) {
  const std::string cut = folder.write("cut", contents_of(milc).substr(0, 500));
  const Outcome outcome = run(quarry_command({"info", cut, milc}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr(cut + ": wrong length"));
  EXPECT_EQ(Json::parse(outcome.out)["files"][1], info(milc));
}

TEST_F(GaugeFiles, InfoIsToldWhatAFileDoesNotSay) {
  const auto data = samples::encode(samples::random_links(2));
  const std::string bare = folder.write("bare", samples::lime_record("ildg-binary-data", data));
  EXPECT_THAT(refusal({"info", bare}), HasSubstr("--lattice"));
  const Outcome told = run({program("quarry"), "info", bare, "--group", "su(2)", "--lattice", "2,3,1,4"});
  EXPECT_THAT(told.out, testing::ContainsRegex("group +SU\\(2\\)\n"));
}

TEST_F(GaugeFiles, ConvertLeavesNothingWhenItRefuses) {
  const std::string keys = "DATATYPE = 4D_SU3_GAUGE_3x3\nFLOATING_POINT = IEEE64BIG\nPLAQUETTE = 0.9";
  const std::string wrong = folder.write("wrong", samples::nersc_file(links, keys));
  const std::string taken = folder.write("taken.ildg", "precious");
  EXPECT_THAT(refusal({"convert", wrong, folder / "a.h5"}), HasSubstr("wrong plaquette"));
  EXPECT_THAT(refusal({"convert", milc, taken}), HasSubstr("already exists"));
  EXPECT_THAT(refusal({"convert", milc, folder / "./in"}), HasSubstr("is the file that is read"));
  EXPECT_THAT(refusal({"convert", milc, folder / "a.100"}), HasSubstr("--format"));
  EXPECT_THAT(refusal({"convert", milc, folder / "a.milc", "--precision", "double"}), HasSubstr("cannot hold"));
  EXPECT_THAT(refusal({"convert", milc, folder / "absent/a.milc"}), HasSubstr("No such file"));
  EXPECT_THAT(names(), ElementsAre("in", "taken.ildg", "wrong"));
  EXPECT_EQ(contents_of(taken), "precious");
}

constexpr const char* kSavingJob = R"(
[generate]
lattice = [4, 4, 4, 8]
beta = 5.7
start = "hot"
thermalize = 0
configurations = 2
[[step]]
kind = "plaquette"
[[step]]
kind = "save"
format = "openqcd"
[[step]]
kind = "random_gauge"
[[step]]
kind = "save"
name = "..rotated $"
format = "hdf5"
)";

TEST_F(GaugeFiles, SaveWritesTheFieldAsTheStepsBeforeLeftIt) {
  const Json last = json_of(local_run(folder.write("job.toml", kSavingJob), folder / "out", {"--ranks", "2"}))
                        .at("configurations")[1];
  const std::string before = folder / "out/saved/save/s0_0000001.openqcd";
  const std::string after = folder / "out/saved/%2E.rotated%20%24/s0_0000001.h5";
  EXPECT_EQ(info(before)["digest"], last["digest"]);
  EXPECT_NE(info(after)["digest"], last["digest"]);
  EXPECT_NEAR(info(after)["plaquette"], last["steps"]["plaquette"]["plaquette"], 1e-13);

  const std::string reading = "[input]\nfiles = ['" + before + "', '" + after + "']\n[[step]]\nkind = 'plaquette'\n";
  const Json again = json_of(local_run(folder.write("read.toml", reading), folder / "again", {"--grid", "1,1,1,2"}));
  EXPECT_EQ(again["configurations"][0]["digest"], last["digest"]);
  EXPECT_EQ(again["configurations"][1]["digest"], info(after)["digest"]);
}

TEST_F(GaugeFiles, SavedOnAServerComeWithoutTheConfigurations) {
  const Server server(folder / "state");
  const Process pool(mpi_command(1, program("quarry-worker")) + server.access() + Words{"--threads", "1"});
  const Json results = json_of(
      quarry_command(Words{"run", folder.write("job.toml", kSavingJob), "--out", folder / "out"} + server.access()));
  EXPECT_EQ(info(folder / "out/saved/save/s0_0000000.openqcd")["digest"], results["configurations"][0]["digest"]);
  EXPECT_FALSE(exists(folder / "out/configurations"));
}

}  // namespace
}  // namespace quarry::test
