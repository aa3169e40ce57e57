// A coordinator, pools and clients as separate processes.
#include <csignal>
#include <set>

#include "proto/rpc/launch.h"
#include "tests/end_to_end/harness.h"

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

  /// Writes NAME.crt, which signs itself, and NAME.key.
  void make_certificate(const std::string& name) const {
    const Outcome made = run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                              "-nodes", "-subj", "/CN=" + name, "-addext", "subjectAltName=DNS:localhost", "-keyout",
                              folder / (name + ".key"), "-out", folder / (name + ".crt")});
    ASSERT_EQ(made.status, 0) << made.err;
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
  make_certificate("ours");
  make_certificate("theirs");
  start_server({"--tls-cert", folder / "ours.crt", "--tls-key", folder / "ours.key"}, "localhost:0");
  EXPECT_EQ(run(client({"status"})).status, 3);
  EXPECT_EQ(run(client({"status", "--ca-file", folder / "theirs.crt"})).status, 3);

  access = access + Words{"--ca-file", folder / "ours.crt"};
  const Process pool = start_pool(1, "pool");
  EXPECT_EQ(bits_of(ask({"run", short_job, "--out", out, "--configurations", "all"})), undisturbed(kShortJob));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "out/configurations"), {}), 3);
}

TEST_F(Service, ReachesItsOwnPoolWhenItServesTls) {
  make_certificate("ours");
  start_server({"--tls-cert", folder / "ours.crt", "--tls-key", folder / "ours.key", "--local-pool", "--threads", "1"},
               "localhost:0");
  EXPECT_EQ(ask({"run", short_job, "--out", out, "--ca-file", folder / "ours.crt"})["state"], "succeeded");
}

}  // namespace
}  // namespace quarry::test
