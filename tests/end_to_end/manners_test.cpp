// check, doctor, bench and completion.
#include "tests/end_to_end/harness.h"

namespace quarry::test {
namespace {

Json verdicts_of(const Json& report) {
  Json verdicts;
  for (const Json& check : report.at("checks")) verdicts[check.at("name").get<std::string>()] = check.at("verdict");
  return verdicts;
}

TEST(Check, KeepsKeysAndNumbersAndAddsUpAScan) {
  const TempFolder folder;
  const Json checked = json_of(quarry_command({"check", folder.write("job.toml", R"(
generate = { lattice = [16, 16, 16, 16], beta = 5.700000000000001, start = "hot", seed = 9007199254740993 }
scan = [{ generate.thermalize = 10000 }, { generate.thermalize = 20000, generate.lattice = [16, 16, 16, 32] }])")}));
  const Json& small = checked["scan"][0];
  const Json& large = checked["scan"][1];
  EXPECT_EQ(small["job"]["generate"]["beta"], 5.700000000000001);
  EXPECT_EQ(small["job"]["generate"]["seed"], 9007199254740993);
  EXPECT_EQ(small["job"]["generate"]["start"], "hot");
  EXPECT_EQ(checked["memory_bytes"], large["memory_bytes"]);
  const auto seconds = [](const Json& job) { return job["estimated_seconds"]["cpu"].get<double>(); };
  EXPECT_NEAR(seconds(large) / seconds(small), 4, 0.5);
  EXPECT_DOUBLE_EQ(seconds(checked), seconds(small) + seconds(large));
}

TEST(Doctor, PassesHereAndFailsWithALauncherThatStartsNothing) {
  EXPECT_EQ(verdicts_of(json_of(quarry_command({"doctor", "--device", "cpu", "--threads", "1"}))),
            Json::parse(R"({"known answer": "ok", "MPI": "ok", "bandwidth": "ok", "GPU": "skipped",
                            "halos": "ok", "plots": "ok"})"));
  const Outcome broken = run(quarry_command({"doctor", "--device", "cpu", "--launcher", "false"}));
  EXPECT_EQ(broken.status, 1);
  EXPECT_EQ(verdicts_of(Json::parse(broken.out))["MPI"], "failed");
}

TEST(Bench, NamesTheTransportThatWasPickedOrForced) {
  const auto bench = [](const Words& options) {
    return quarry_command(Words{"bench", "--only", "bandwidth", "--device", "cpu", "--ranks", "2"} + options);
  };
  EXPECT_EQ(json_of(bench({}))["transport"], "shared memory");
  EXPECT_EQ(json_of(bench({"--transport", "MPI"}))["transport"], "MPI");
  const Outcome refused = run(bench({"--transport", "nccl"}));
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, testing::HasSubstr("NCCL is for GPUs"));
}

TEST(Doctor, TriesACoordinatorsPoolAndLeavesNoJob) {
  const TempFolder folder;
  const Server server(folder / "state", {"--local-pool", "--threads", "1"});
  await("the pool", [&] { return !json_of(quarry_command(Words{"pools"} + server.access()))["pools"].empty(); });
  EXPECT_EQ(verdicts_of(json_of(quarry_command(Words{"doctor"} + server.access())))["known answer"], "ok");
  EXPECT_TRUE(json_of(quarry_command(Words{"status"} + server.access()))["jobs"].empty());
  EXPECT_EQ(
      run(quarry_command({"doctor", "--server", server.address(), "--token-file", folder.write("wrong", "wrong")}))
          .status,
      3);
}

TEST(Completion, OffersCommandsOptionsAndChoices) {
  const auto offered = [](const Words& typed) {
    const char* script =
        R"sh(eval "$("$0" completion bash)"; COMP_WORDS=(quarry "$@"); COMP_CWORD=$#; _quarry; echo -n "${COMPREPLY[*]}")sh";
    return run(Words{"bash", "-c", script, program("quarry")} + typed).out;
  };
  EXPECT_EQ(offered({"res"}), "results resume");
  EXPECT_EQ(offered({"plot", "out", "--o"}), "--observable --out");
  EXPECT_EQ(offered({"run", "--device", "c"}), "cpu cuda");
  EXPECT_EQ(offered({"token", "re"}), "revoke");
  EXPECT_EQ(offered({"run", "jo"}), "");
}

}  // namespace
}  // namespace quarry::test
