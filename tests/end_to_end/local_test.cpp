// quarry run without a server.
#include <algorithm>
#include <csignal>

#include "tests/end_to_end/harness.h"

namespace quarry::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;

class LocalRun : public testing::Test {
 protected:
  /// Returns once the worker has stored a few configurations of the long job.
  void await_progress(Process& client) const {
    const fs::path blobs = out / "state/blobs";
    const auto is_file = [](const fs::directory_entry& entry) { return entry.is_regular_file(); };
    await("stored configurations", [&] {
      return !client.is_running() ||
             (fs::exists(blobs) && std::count_if(fs::directory_iterator(blobs), {}, is_file) > 2);
    });
    ASSERT_TRUE(client.is_running()) << client.err();
  }

  /// On other ranks than the run that was interrupted. The grid keeps the pool from splitting.
  void expect_resumption(const std::string& ranks) const {
    await("every process to end", [&] { return processes_using(folder.path()).empty(); });
    const Outcome resumed = run(local_run(long_job, out, {"--grid", "1,1,1," + ranks}));
    ASSERT_EQ(resumed.status, 0) << resumed.err;
    EXPECT_EQ(bits_of(Json::parse(resumed.out)), undisturbed_long_job());
    EXPECT_THAT(processes_using(folder.path()), IsEmpty());
  }

  [[nodiscard]] int committed() const {
    const Server server(out / "state");
    return json_of(quarry_command(Words{"status"} + server.access()))["jobs"][0]["configurations_done"];
  }

  TempFolder folder;
  fs::path out = folder / "out";
  std::string short_job = folder.write("short.toml", kShortJob);
  std::string long_job = folder.write("long.toml", kLongJob);
};

TEST_F(LocalRun, StopsAtACheckpointOnSigtermAndResumesToTheSameBits) {
  Process client(local_run(long_job, out, {"--ranks", "2"}));
  await_progress(client);
  client.signal(SIGTERM);
  ASSERT_EQ(client.wait(), 75) << client.err();
  EXPECT_THAT(processes_using(folder.path()), IsEmpty());
  EXPECT_GE(committed(), 2);
  EXPECT_EQ(Json::parse(client.out())["configurations"].size(), committed());
  expect_resumption("1");
}

TEST_F(LocalRun, ThatIsKilledLeavesNoProcessAndResumesToTheSameBits) {
  Process client(local_run(long_job, out));
  await_progress(client);
  client.signal(SIGKILL);
  await("every process to end", [&] { return processes_using(folder.path()).empty(); });
  EXPECT_GE(committed(), 2);
  EXPECT_LT(committed(), kLongJobConfigurations);
  expect_resumption("2");
}

TEST_F(LocalRun, WhoseServerIsKilledLeavesNoProcessAndResumesToTheSameBits) {
  Process client(local_run(long_job, out, {"--ranks", "2"}));
  await_progress(client);
  kill(processes_using(out, "quarry-server").at(0), SIGKILL);
  EXPECT_EQ(client.wait(), 3) << client.err();
  expect_resumption("1");
}

TEST_F(LocalRun, ReplacesAKilledWorkerAndGivesTheSameBits) {
  Process client(local_run(long_job, out, {"--ranks", "2"}));
  await_progress(client);
  kill(processes_using(out, "quarry-worker").at(1), SIGKILL);
  ASSERT_EQ(client.wait(), 0) << client.err();
  EXPECT_EQ(bits_of(Json::parse(client.out())), undisturbed_long_job());
  EXPECT_THAT(contents_of(out / "state/server.log"), HasSubstr("lost its worker"));
}

TEST_F(LocalRun, ThatIsExtendedGivesTheBitsOfOneLongerJob) {
  const Json shorter = json_of(local_run(short_job, out, {"--set", "generate.configurations=1"}));
  const Json longer = json_of(local_run(short_job, out));
  EXPECT_EQ(bits_of(longer), undisturbed(kShortJob));
  EXPECT_EQ(longer["configurations"].size(), 3);
  // With its seconds, so it was not computed again.
  EXPECT_EQ(longer["configurations"][0], shorter["configurations"][0]);
}

TEST_F(LocalRun, WorksInAShellThatSrunHasStarted) {
  const Words in_step{
      "/usr/bin/env", "SLURM_JOBID=7", "SLURM_NODELIST=node", "SLURM_STEP_ID=0", "PMIX_NAMESPACE=slurm.pmix.7.0",
      "PMIX_RANK=0"};
  EXPECT_EQ(json_of(in_step + local_run(short_job, out))["state"], "succeeded");
}

TEST_F(LocalRun, RefusesAChangedJobAndKeepsTheResults) {
  const Json before = json_of(local_run(short_job, out));
  const Outcome changed = run(local_run(short_job, out, {"--set", "generate.beta=6.0"}));
  EXPECT_EQ(changed.status, 2);
  EXPECT_THAT(changed.err, HasSubstr("generate.beta"));
  EXPECT_EQ(json_of(quarry_command({"results", out}))["configurations"], before["configurations"]);
  EXPECT_EQ(json_of(local_run(short_job, out))["configurations"], before["configurations"]);
}

TEST_F(LocalRun, ReadsItsOwnConfigurationsBackWithTheSameDigestsAndPlaquettes) {
  const Json made = json_of(local_run(short_job, out))["configurations"];
  const std::string reader =
      folder.write("read.toml", "[input]\nfiles = ['out/configurations/*.ildg']\n[[step]]\nkind = 'plaquette'\n");
  const Json read = json_of(local_run(reader, folder / "read", {"--grid", "1,1,1,2"}))["configurations"];
  ASSERT_EQ(read.size(), 3);
  for (std::size_t index = 0; index < read.size(); ++index) {
    EXPECT_EQ(read[index].at("digest"), made[index].at("digest"));
    EXPECT_EQ(read[index].at("steps").at("plaquette"), made[index].at("steps").at("plaquette"));
  }
}

TEST_F(LocalRun, OfBadInputSaysWhyAndLeavesNothing) {
  folder.write("damaged.lat", std::string(4096, 'x'));
  const std::string misspelt = folder.write("misspelt.toml", "[generate]\nlattice = [4, 4, 4, 4]\nbetta = 5.7\n");
  const std::string damaged = folder.write("damaged.toml", "[input]\nfiles = ['damaged.lat']\n");
  const std::vector<std::pair<Words, std::string>> cases{
      {local_run(misspelt, out), "misspelt.toml:3"},
      {local_run(damaged, out), "damaged.lat"},
      {local_run(short_job, out, {"--grid", "3,1,1,1"}), "grid"},
      {local_run(short_job, out, {"--set", "generate.lattice=[512,512,512,512]"}), "memory"}};
  for (const auto& [command, cause] : cases) {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 2) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_FALSE(fs::exists(out)) << cause;
    EXPECT_THAT(processes_using(folder.path()), IsEmpty());
  }
}

}  // namespace
}  // namespace quarry::test
