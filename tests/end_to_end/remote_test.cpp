// A coordinator, pools and clients as separate processes.
#include <csignal>
#include <fstream>
#include <set>
#include <thread>

#include "common/system/launch.h"
#include "tests/end_to_end/harness.h"
#include "tests/support/relay.h"

namespace quarry::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Service : public testing::Test {
 protected:
  void start_server(const Words& options = {}, const std::string& listen = "127.0.0.1:0") {
    server.emplace(folder / "state", options, listen);
    access = server->access();
  }

  /// The pool's name is a path, by which processes_using finds its ranks.
  Process start_pool(int ranks, const std::string& name) const {
    return Process(mpi_command(ranks, program("quarry-worker")) + access +
                   Words{"--name", folder / name, "--threads", "1", "--checkpoint-seconds", "0.05"});
  }

  [[nodiscard]] Words client(const Words& arguments) const { return quarry_command(arguments + access); }
  [[nodiscard]] Json ask(const Words& arguments) const { return json_of(client(arguments)); }

  /// Returns the id of the only job, once that many of its streams have committed a configuration.
  [[nodiscard]] std::string await_streams(std::size_t count) const {
    await("the job", [&] { return !ask({"status"})["jobs"].empty(); });
    std::string id = ask({"status"})["jobs"][0]["job"];
    await("committed configurations", [&] {
      const Json results = ask({"results", id});
      std::set<int> streams;
      for (const Json& configuration : results["configurations"]) streams.insert(configuration["stream"].get<int>());
      return streams.size() >= count;
    });
    return id;
  }

  /// Starts a job that outlasts the test, and returns once the pool has committed to it.
  void start_endless_job(int streams) const {
    (void)ask({"submit", short_job, "--set", "generate.thermalize=100000000", "--set",
               "generate.streams=" + std::to_string(streams)});
    await("the first updates", [&] { return updates_done() > 0; });
  }
  [[nodiscard]] int updates_done() const { return ask({"status"})["jobs"][0]["updates_done"]; }

  /// The process of a rank, by the variable that Open MPI or MPICH has set.
  [[nodiscard]] pid_t process_of_rank(const std::string& pool, int rank) const {
    for (const pid_t process : processes_using(folder / pool, "quarry-worker")) {
      std::ifstream variables("/proc/" + std::to_string(process) + "/environ");
      for (std::string variable; std::getline(variables, variable, '\0');) {
        for (const std::string name : {"OMPI_COMM_WORLD_RANK=", "PMI_RANK="}) {
          if (variable == name + std::to_string(rank)) return process;
        }
      }
    }
    throw std::runtime_error("there is no such rank");
  }

  void expect_end_after_freezing(int rank, int streams) {
    start_server({"--lease-seconds", "4"});
    Process pool = start_pool(2, "pool");
    start_endless_job(streams);
    kill(process_of_rank("pool", rank), SIGSTOP);
    // This waits for a minute at most, and a lease without progress lasts for two.
    await("the pool to end", [&] { return !pool.is_running() && processes_using(folder / "pool").empty(); });
    EXPECT_NE(pool.wait(), 0);
    EXPECT_THAT(pool.err(), testing::ContainsRegex("rank " + std::to_string(rank) + " on .* is frozen"));
    EXPECT_EQ(ask({"status"})["jobs"][0]["state"], "queued");
  }

  /// Returns the server's options for it.
  [[nodiscard]] Words make_certificate(const std::string& name) const {
    const Json made = json_of(quarry_command({"certificate", "localhost", "--out", folder / name}));
    return {"--tls-cert", made["certificate"], "--tls-key", made["key"]};
  }

  TempFolder folder;
  std::string out = folder / "out";
  std::string short_job = folder.write("short.toml", kShortJob);
  std::string long_job = folder.write("long.toml", kLongJob);
  std::optional<Server> server;
  Words access;
};

TEST_F(Service, GivesTheBitsOfAnUndisturbedRunAfterAWorkerIsKilledInMidChain) {
  start_server({"--lease-seconds", "2"});
  const Process survivor = start_pool(2, "survivor");
  Process victim = start_pool(4, "victim");
  await("both pools", [&] { return ask({"pools"})["pools"].size() == 2; });
  Process user(client({"run", long_job, "--out", out}));
  const std::string id = await_streams(2);

  kill(processes_using(folder / "victim", "quarry-worker").at(1), SIGKILL);
  EXPECT_NE(victim.wait(), 0);
  ASSERT_EQ(user.wait(), 0) << user.err();
  EXPECT_THAT(server->err(), HasSubstr("lost its worker"));
  EXPECT_EQ(bits_of(Json::parse(user.out())), undisturbed_long_job());
  EXPECT_EQ(bits_of(ask({"results", id})), undisturbed_long_job());
}

TEST_F(Service, EndsAPoolThatWaitsForAFrozenRankAndFreesItsLease) { expect_end_after_freezing(1, 1); }

TEST_F(Service, EndsASplitPoolWhoseLeaderIsFrozenAndFreesEveryLease) { expect_end_after_freezing(0, 2); }

TEST_F(Service, KeepsAPoolThatIsSuspendedOrWaitsForItsCoordinator) {
  constexpr std::chrono::seconds kLongerThanItsPatience(7);
  start_server({"--lease-seconds", "2"});
  Process pool = start_pool(2, "pool");
  start_endless_job(1);
  for (const std::vector<pid_t>& processes : {processes_using(folder / "pool", "quarry-worker"), {server->pid()}}) {
    for (const pid_t process : processes) kill(process, SIGSTOP);
    std::this_thread::sleep_for(kLongerThanItsPatience);
    for (const pid_t process : processes) kill(process, SIGCONT);
    const int before = updates_done();
    await("more updates", [&] { return !pool.is_running() || updates_done() > before; });
    ASSERT_TRUE(pool.is_running()) << pool.err();
  }
}

TEST_F(Service, StopsEveryGroupInGoodOrderOnASignalToOneRank) {
  start_server();
  Process pool = start_pool(2, "pool");
  start_endless_job(2);
  EXPECT_EQ(ask({"pools"})["pools"][0]["groups"].size(), 2);
  await("both groups",
        [&] { return run(Words{program("quarry"), "pools"} + access).out.find("(2x1)") != std::string::npos; });
  kill(process_of_rank("pool", 0), SIGTERM);
  EXPECT_EQ(pool.wait(), 0) << pool.err();
  EXPECT_EQ(ask({"status"})["jobs"][0]["state"], "queued");
  EXPECT_THAT(server->err(), testing::Not(HasSubstr("lost its worker")));
}

TEST_F(Service, GivesTheSameBitsOnGroupsThatSplitAndJoin) {
  start_server();
  const Process pool = start_pool(3, "pool");
  const Words streams{"--set", "generate.streams=4"};
  EXPECT_EQ(bits_of(ask(Words{"run", short_job, "--out", out} + streams)),
            bits_of(json_of(local_run(short_job, folder / "alone", streams))));
  EXPECT_THAT(pool.err(), HasSubstr("into 3 x 1 ranks"));
  // This lattice cannot use three ranks.
  EXPECT_EQ(bits_of(ask({"run", short_job, "--out", folder / "one"})), undisturbed(kShortJob));
  EXPECT_THAT(pool.err(), HasSubstr("into 1 x 2 ranks"));
}

TEST_F(Service, GivesTheSameBitsAfterTheCoordinatorIsKilledInMidJob) {
  start_server();
  const Process pool = start_pool(1, "pool");
  Process user(client({"run", long_job, "--out", out}));
  const std::string id = await_streams(1);

  server->signal(SIGKILL);
  server->wait();
  start_server({}, std::string(server->address()));
  ASSERT_EQ(user.wait(), 0) << user.err();
  EXPECT_THAT(server->err(), HasSubstr("task 2 of job " + id)) << "the job had ended before the kill";
  EXPECT_THAT(server->err(), testing::Not(HasSubstr("task 1 of job"))) << "the first stream lost its lease";
  EXPECT_EQ(bits_of(Json::parse(user.out())), undisturbed_long_job());
}

TEST_F(Service, EndsACancelledJobWithStatus1AndGoesOnToTheNext) {
  start_server();
  const Process pool = start_pool(1, "pool");
  Process user(client({"run", short_job, "--out", out, "--set", "generate.configurations=1000000"}));
  const std::string id = await_streams(1);
  EXPECT_EQ(run(client({"cancel", id})).status, 0);
  EXPECT_EQ(user.wait(), 1);
  const Json kept = Json::parse(user.out());
  EXPECT_EQ(kept["state"], "cancelled");
  EXPECT_EQ(bits_of(kept).at(0), bits_of(ask({"run", short_job, "--out", folder / "next"})).at(0));
}

TEST_F(Service, PausesResumesAndExtendsToTheBitsOfOneJob) {
  start_server();
  const Process pool = start_pool(1, "pool");
  const std::string id = ask({"submit", long_job, "--set", "generate.configurations=9"})["job"];
  (void)await_streams(1);
  (void)ask({"pause", id});
  await("the pause", [&] { return ask({"status", id})["state"] == "paused"; });
  (void)ask({"extend", id, "--configurations", "12"});
  (void)ask({"resume", id});
  EXPECT_EQ(bits_of(ask({"watch", id})), undisturbed_long_job());
}

TEST_F(Service, HandsCostlyStepsToAnIdlePoolAndNeverRepeatsThem) {
  const std::string steps =
      "[[step]]\nkind = 'condensate'\nfermion = { action = 'hisq', mass = 0.02 }\nsources = 200\n";
  const std::string costly = kShortJob + steps;
  start_server();
  const Process first = start_pool(1, "first");
  const Process second = start_pool(1, "second");
  await("both pools", [&] { return ask({"pools"})["pools"].size() == 2; });
  const Json chain = ask({"run", folder.write("costly.toml", costly), "--out", out});
  EXPECT_THAT(server->err(), HasSubstr("task 2 of job"));
  EXPECT_EQ(bits_of(chain), undisturbed(costly));

  const Json again =
      ask({"run", folder.write("again.toml", "input.ensemble = 'short'\n" + steps + "[[step]]\nkind = 'wilson_loops'"),
           "--out", folder / "again"});
  for (int i = 0; i < 3; ++i) {
    for (const char* part : {"steps", "seconds"}) {
      EXPECT_EQ(again["configurations"][i][part]["condensate"], chain["configurations"][i][part]["condensate"]);
    }
    EXPECT_EQ(again["configurations"][i]["digest"], chain["configurations"][i]["digest"]);
  }
}

TEST_F(Service, IsRestoredFromABackupOfItsRunningSelf) {
  start_server();
  const std::string secret = ask({"token", "create", "--role", "user", "u1"})["token"];
  std::string id = ask({"submit", long_job})["job"];
  {
    const Process pool = start_pool(1, "pool");
    (void)await_streams(1);
    EXPECT_GT(ask({"backup", folder / "copy"})["copied"], 0);
  }
  server.emplace(folder / "copy", Words{"--local-pool", "--threads", "1"});
  fs::create_directory(folder / "quarry");
  folder.write("quarry/token", secret);
  folder.write("quarry/default.toml", "token_file = 'token'\nserver = '" + server->address() + "'");
  const Words by_profile{"env", "XDG_CONFIG_HOME=" + folder.path().string()};
  EXPECT_EQ(bits_of(json_of(by_profile + quarry_command({"watch", id, "--out", out, "--configurations", "all"}))),
            undisturbed_long_job());
  EXPECT_EQ(run(by_profile + quarry_command({"delete", id})).status, 3);
  EXPECT_EQ(run(quarry_command(Words{"backup", folder / "copy"} + server->access())).status, 2);
}

TEST_F(Service, ReadsACollectionInPlaceAndResumesTransfersThatAreCut) {
  constexpr std::int64_t kFileBytes = 12 * 12 * 12 * 24 * 576;
  const std::string big =
      folder.write("big.toml", "generate = { lattice = [12, 12, 12, 24], beta = 6, start = 'hot' }");
  start_server({"--local-pool", "--config", folder.write("server.toml", "collections.here = '.'")});
  Relay relay(server->address());
  access = {"--server", relay.address(), "--token-file", server->token_file()};
  const auto with_a_cut = [&](const Words& words) {
    const std::int64_t before = relay.carried();
    relay.cut_after(kFileBytes * 3 / 4);
    const Json results = ask(words);
    EXPECT_THAT(relay.carried() - before, testing::AllOf(testing::Gt(kFileBytes), testing::Lt(kFileBytes * 3 / 2)));
    return results["configurations"][0]["digest"];
  };
  const Json digest = with_a_cut({"run", big, "--out", out, "--configurations", "all"});
  (void)ask({"delete", ask({"status"})["jobs"][0]["job"]});
  EXPECT_GT(ask({"gc"})["bytes"], kFileBytes);

  const std::string job = folder.write("files.toml", "input.files = ['out/configurations/*']");
  EXPECT_EQ(
      ask({"run", job, "--out", folder / "in_place", "--set", "input.collection=here"})["configurations"][0]["digest"],
      digest);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "state/blobs"), {}), 4)
      << "its three hidden folders and its reserve";
  EXPECT_EQ(with_a_cut({"run", job, "--out", folder / "sent"}), digest);
}

TEST_F(Service, SendsConfigurationsOnlyToAPoolThatCannotSeeItsFiles) {
  constexpr std::int64_t kFileBytes = 12 * 12 * 12 * 16 * 576;
  const std::string make =
      folder.write("make.toml", "generate = { lattice = [12, 12, 12, 16], beta = 6, start = 'hot' }");
  const std::string read = folder.write("read.toml", "input.ensemble = 'make'\nstep = [{ kind = 'plaquette' }]");
  std::vector<Json> outcomes;
  for (const bool is_seen : {true, false}) {
    const fs::path home = folder / (is_seen ? "seen" : "unseen");
    const fs::path before = fs::current_path();
    fs::create_directory(home);
    // /proc/self/cwd is another folder for the pool, as a path is on another host.
    fs::current_path(home);
    server.emplace((is_seen ? home : "/proc/self/cwd") / "state");
    fs::current_path(before);
    Relay relay(server->address());
    access = {"--server", relay.address(), "--token-file", home / "state/token"};
    const Process pool = start_pool(2, "pool");
    access[1] = server->address();

    for (const std::string& job : {make, read}) {
      const std::int64_t carried = relay.carried();
      relay.cut_after(kFileBytes * 3 / 4);
      const Json results = ask({"run", job, "--out", home / fs::path(job).stem()});
      EXPECT_EQ(relay.carried() - carried > kFileBytes / 2, !is_seen);
      outcomes.push_back(results["configurations"][0]);
      EXPECT_EQ(outcomes.back()["digest"], outcomes.front()["digest"]);
    }
  }
  EXPECT_EQ(outcomes[3]["steps"]["plaquette"], outcomes[1]["steps"]["plaquette"]);
}

TEST_F(Service, LetsAPoolGoAtItsTimeLimitOrWhenItIsIdle) {
  start_server();
  const Words worker = mpi_command(1, program("quarry-worker")) + access + Words{"--threads", "1"};
  const std::string id = ask({"submit", short_job, "--set", "generate.thermalize=100000000"})["job"];
  EXPECT_EQ(run(worker + Words{"--time-limit", "4s"}).status, 0);
  const Json status = ask({"status", id});
  EXPECT_EQ(status["state"], "queued");
  EXPECT_GT(status["updates_done"], 0);
  (void)ask({"cancel", id});
  EXPECT_EQ(run(worker + Words{"--idle-seconds", "0.1"}).status, 0);
}

TEST_F(Service, RunsThroughALauncherUntilItsTimeLimit) {
  const Words launched{"--launcher",
                       "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader -n 2"};
  const std::string limit = std::to_string(8 * kSlowness) + "s";
  const Outcome stopped = run(
      local_run(short_job, out, launched + Words{"--time-limit", limit, "--set", "generate.configurations=1000000"}));
  EXPECT_EQ(stopped.status, 75) << stopped.err;
  EXPECT_EQ(bits_of(Json::parse(stopped.out)).at(2), undisturbed(kShortJob).at(2));
}

TEST_F(Service, TurnsAWrongTokenAwayWithStatus3) {
  start_server();
  access = {"--server", server->address(), "--token-file", folder.write("wrong", "wrong")};
  const Outcome outcome = run(client({"run", short_job, "--out", out}));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("token"));
  EXPECT_FALSE(fs::exists(out));
  EXPECT_EQ(start_pool(2, "pool").wait(), 3);
}

TEST_F(Service, RunsOverTlsOnlyForThoseWhoTrustItsCertificate) {
  start_server(make_certificate("ours"), "localhost:0");
  EXPECT_EQ(run(client({"status"})).status, 3);
  EXPECT_EQ(run(client({"status", "--ca-file", make_certificate("theirs")[1]})).status, 3);

  access = access + Words{"--ca-file", folder / "ours/cert.pem"};
  const Process pool = start_pool(1, "pool");
  EXPECT_EQ(bits_of(ask({"run", short_job, "--out", out, "--configurations", "all"})), undisturbed(kShortJob));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "out/configurations"), {}), 3);
}

TEST_F(Service, ReachesItsOwnPoolWhenItServesTls) {
  start_server(make_certificate("ours") + Words{"--local-pool", "--threads", "1"}, "localhost:0");
  EXPECT_EQ(ask({"run", short_job, "--out", out, "--ca-file", folder / "ours/cert.pem"})["state"], "succeeded");
}

}  // namespace
}  // namespace quarry::test
