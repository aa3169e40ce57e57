// Scans and plots, through the programs.
#include <fmt/format.h>

#include <csignal>

#include "tests/end_to_end/harness.h"

namespace quarry::test {
namespace {

constexpr const char* kTwoRows = R"(
[[scan]]
"generate.beta" = 5.5
[[scan]]
"generate.beta" = 6.0
"generate.start" = "cold"
)";

TEST(ScanRun, GivesEachRowTheBitsOfItsOwnJobAndGainsRowsLater) {
  const TempFolder folder;
  const std::string out = folder / "out";
  const std::string text = std::string(kShortJob) + kTwoRows;
  const Json scan = json_of(local_run(folder.write("scan.toml", text), out));
  const Json alone = json_of(local_run(folder.write("job.toml", kShortJob), folder / "alone",
                                       {"--set", "generate.beta=6.0", "--set", "generate.start=cold"}));
  EXPECT_EQ(scan["scan"][1]["set"], Json::parse(R"({"generate.beta": 6.0, "generate.start": "cold"})"));
  EXPECT_EQ(bits_of(scan["scan"][1]["results"]), bits_of(alone));
  EXPECT_EQ(json_of(quarry_command({"results", out})), scan);
  EXPECT_EQ(json_of(quarry_command({"results", out + "/row001"})), scan["scan"][1]["results"]);
  EXPECT_EQ(contents_of(out + "/row001/configurations/s0_0000002.ildg"),
            contents_of(folder / "alone/configurations/s0_0000002.ildg"));

  const Json more = json_of(local_run(folder.write("scan.toml", text + "[[scan]]\n"), out));
  EXPECT_EQ(more["scan"][0], scan["scan"][0]);
  EXPECT_EQ(bits_of(more["scan"][2]["results"]), undisturbed(kShortJob));
  const Json dropped = json_of(quarry_command({"results", out, "--drop", "2"}))["scan"][0]["results"];
  EXPECT_EQ(dropped["summary"]["plaquette"]["plaquette"]["mean"],
            scan["scan"][0]["results"]["configurations"][2]["steps"]["plaquette"]["plaquette"]);
  EXPECT_EQ(run(quarry_command({"results", out, "--drop", "3"})).status, 2);
}

TEST(ScanRun, ResumesAfterAStopWithTheSameBits) {
  const TempFolder folder;
  const Words command = local_run(
      folder.write("scan.toml", std::string(kLongJob) + "[[scan]]\n'generate.configurations' = 1\n[[scan]]\n"),
      folder / "out");
  Process first(command);
  await("the first row", [&] { return std::filesystem::exists(folder / "out/row000/configurations/s1_0000000.ildg"); });
  first.signal(SIGTERM);
  ASSERT_EQ(first.wait(), 75) << first.err();
  EXPECT_EQ(json_of(quarry_command({"results", folder / "out"}))["scan"][0]["results"]["state"], "succeeded");
  EXPECT_EQ(bits_of(json_of(command)["scan"][1]["results"]), undisturbed_long_job());
}

TEST(ScanRun, OnACoordinatorHasOneIdAndAFailedRowSparesTheOthers) {
  const TempFolder folder;
  const Server server(folder / "state", {"--local-pool", "--threads", "1"});
  const auto client = [&](const Words& words) { return quarry_command(words + server.access()); };
  const std::string job =
      folder.write("scan.toml", std::string(kShortJob) + "[[scan]]\n'step.invert.max_iterations' = 1\n[[scan]]\n");
  const std::string id = json_of(client({"submit", job}))["job"];
  const Outcome watched = run(client({"watch", id}));
  EXPECT_EQ(watched.status, 1);
  EXPECT_THAT(watched.err, testing::HasSubstr("failed: row 0"));
  EXPECT_EQ(bits_of(Json::parse(watched.out)["scan"][1]["results"]), undisturbed(kShortJob));
  EXPECT_EQ(run(client({"fetch", id, "--out", folder / "out"})).out, watched.out);
  EXPECT_EQ(run(quarry_command({"results", folder / "out"})).out, watched.out);
  const std::string row = json_of(client({"status", id}))["scan"][1]["status"]["job"];
  EXPECT_EQ(json_of(client({"plot", row, "--out", folder / "pictures"}))["file"],
            (folder / "pictures/short.1.svg").string());
}

TEST(Plot, KeepsUsersTextAsText) {
  const TempFolder folder;
  const std::string proof = folder / "was_run";
  const std::string hostile = fmt::format("'`touch {0}`';system('touch {0}')#<b>&\"%s$1@x_y\\", proof);
  const std::string step = "it's <i>`%n";
  const std::string job = folder.write("scan.toml", fmt::format(R"(name = {0}
generate = {{ lattice = [4, 4, 4, 4], beta = 5, thermalize = 0, configurations = 6 }}
step = [{{ kind = "plaquette", name = {1} }}]
scan = [{{ name = {1}, generate.beta = 4 }}, {{ name = {0}, generate.beta = 4 }}])",
                                                                Json(hostile).dump(), Json(step).dump()));
  json_of(local_run(job, folder / "out"));
  for (const char* key : {"beta", "name"}) {
    const std::string svg =
        contents_of(json_of(quarry_command({"plot", folder / "out", "--x", key}))["file"].get<std::string>());
    EXPECT_THAT(svg,
                testing::HasSubstr(fmt::format("'`touch {0}`';system('touch {0}')#&lt;b>&amp;\"%s$1@x_y\\", proof)));
    EXPECT_THAT(svg, testing::HasSubstr("it's &lt;i>`%n"));
    EXPECT_THAT(svg, testing::Not(testing::AnyOf(testing::HasSubstr("<b>"), testing::HasSubstr("<i>"))));
  }
  const std::string png = folder / "it's `a` \"b\".PNG";
  json_of(quarry_command({"plot", folder / "out/row000", "--out", png}));
  EXPECT_THAT(contents_of(png), testing::StartsWith("\x89PNG"));
  EXPECT_FALSE(std::filesystem::exists(proof));
}

}  // namespace
}  // namespace quarry::test
