// Faults at random, through which every job must end with the bits of an undisturbed one.
// QUARRY_CHAOS_FAULTS and QUARRY_CHAOS_SEED make a longer or another run. The seed fixes the faults, not their timing.
// QUARRY_CHAOS_DISK names a folder on a small file system, which then holds the state and really fills.
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <numeric>
#include <random>
#include <set>

#include "common/rpc/sha256.h"
#include "common/system/launch.h"
#include "tests/end_to_end/harness.h"
#include "tests/support/relay.h"

namespace quarry::test {
namespace {

constexpr const char* kChaosJob = R"(
[generate]
lattice = [4, 4, 4, 8]
beta = 5.7
algorithm = "metropolis"
thermalize = 20
configurations = 21
separation = 10
keep_every = 4
streams = 2
[[step]]
kind = "random_gauge"
[[step]]
kind = "plaquette"
)";

constexpr const char* kChaosReader = R"(
[[step]]
kind = "condensate"
fermion = { action = "staggered", mass = 0.2 }
)";

int setting(const char* name, int usual) {
  const char* text = std::getenv(name);
  return text == nullptr ? usual : std::stoi(text);
}

Json timeless(const Json& results) {
  Json configurations = results.at("configurations");
  for (Json& configuration : configurations) configuration.erase("seconds");
  return configurations;
}

class Chaos : public testing::Test {
 protected:
  /// Learns the results, and which blobs are results too, from a coordinator that nothing disturbs.
  Chaos() {
    const Server calm(folder_ / "calm", {"--local-pool", "--threads", "1"});
    const Json chain = json_of(
        quarry_command(Words{"run", job_, "--out", folder_ / "calm.out", "--configurations", "all"} + calm.access()));
    expected_["job"] = timeless(chain);
    expected_["reader"] = timeless(
        json_of(quarry_command(reader_of("run", chain["job"]) + Words{"--out", folder_ / "read.out"} + calm.access())));
    for (const auto& file : std::filesystem::directory_iterator(folder_ / "calm.out/configurations"))
      stored_.insert(sha256_of(contents_of(file)));
    start_server("127.0.0.1:0");
    relay_.emplace(server_->address());
  }

  [[nodiscard]] Words reader_of(const std::string& command, const std::string& id) const {
    return {command, reader_, "--set", "input.ensemble=" + id};
  }
  [[nodiscard]] Words through_relay() const {
    return {"--server", relay_->address(), "--token-file", server_->token_file()};
  }
  [[nodiscard]] Json ask(const Words& words) const { return json_of(quarry_command(words + server_->access())); }
  [[nodiscard]] std::string name_of(int pool) const { return folder_ / ("pool" + std::to_string(pool)); }
  int pick(std::size_t count) { return static_cast<int>(random_() % count); }
  void rest(int least, int most) { std::this_thread::sleep_for(std::chrono::milliseconds(least + pick(most - least))); }

  void start_server(const std::string& listen) { server_.emplace(state_, Words{"--lease-seconds", "0.8"}, listen); }

  void start_pool(int pool) {
    pools_[pool].emplace(mpi_command(1 + pick(2), program("quarry-worker")) + through_relay() +
                         Words{"--name", name_of(pool), "--threads", "1", "--checkpoint-seconds", "0.03"});
  }

  void signal_ranks(int pool, int number, std::size_t most = 99) const {
    std::vector<pid_t> ranks = processes_using(name_of(pool), "quarry-worker");
    for (std::size_t i = 0; i < std::min(most, ranks.size()); ++i) kill(ranks[ranks.size() - 1 - i], number);
  }

  /// Stored configurations have no second copy, so only checkpoints rot. The pools then have to load theirs.
  void rot_checkpoints() {
    for (int pool = 0; pool < 2; ++pool) signal_ranks(pool, SIGKILL);
    for (const auto& entry : std::filesystem::directory_iterator(state_ / "blobs")) {
      std::string bytes = is_digest(entry.path().filename().string()) ? contents_of(entry) : "";
      if (bytes.empty() || stored_.contains(entry.path().filename()) || random_blobs_() % 2 == 0) continue;
      ++bytes[bytes.size() / 2];
      std::ofstream(state_ / "rot") << bytes;
      std::filesystem::rename(state_ / "rot", entry);
    }
  }

  void limit_files(rlim_t bytes) const {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(server_->pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }

  void fill_disk() {
    if (small_disk_ == nullptr) {
      limit_files(pick(2) == 0 ? 1000 : 400000);
      rest(200, 500);
      return limit_files(RLIM_INFINITY);
    }
    (void)ask({"token", "create", "--role", "reader", "brief"});
    run({"dd", "if=/dev/zero", "bs=64k", "of=" + (state_ / "filler").string()});
    rest(200, 500);
    EXPECT_EQ(run(quarry_command(Words{"token", "revoke", "brief"} + server_->access())).status, 0);
    back_up();
    EXPECT_EQ(run(quarry_command(Words{"gc"} + server_->access())).status, 0);
    std::filesystem::remove(state_ / "filler");
  }

  [[nodiscard]] Words backup_command() const { return quarry_command({"backup", folder_ / "backup"}); }

  /// Two overlap, and one of them is killed. They may meet the other faults too.
  void start_backups() {
    for (std::optional<Process>& backup : backups_) backup.emplace(backup_command() + through_relay());
    rest(0, 60);
    backups_[pick(2)]->signal(SIGKILL);
  }

  /// It may lack only checkpoints that have rotted.
  void back_up() {
    backups_[0].reset();
    backups_[1].reset();
    const Outcome outcome = run(backup_command() + server_->access());
    const Json reply = Json::parse(outcome.out);
    ASSERT_TRUE(reply.contains("lost")) << outcome.err;
    for (const std::string blob : reply["lost"]) EXPECT_FALSE(stored_.contains(blob));
  }

  void expect_results(const Server& server, const std::vector<std::string>& ids) {
    for (const std::string& id : ids) {
      const Json results = json_of(quarry_command(
          Words{"fetch", id, "--out", folder_ / ("final" + id), "--configurations", "all"} + server.access()));
      EXPECT_TRUE(timeless(results) == expected_.at(results["name"])) << "job " << id;
      std::filesystem::remove_all(folder_ / ("final" + id));
    }
  }

  static constexpr int kKinds = 10;

  void strike(int kind) {
    const int pool = pick(2);
    switch (kind) {
      case 0:
        return signal_ranks(pool, SIGKILL, 1);
      case 1:
        pools_[pool]->signal(SIGKILL);
        return signal_ranks(pool, SIGKILL);
      case 2:
        server_->signal(SIGKILL);
        server_->wait();
        return start_server(std::string(server_->address()));
      case 3:
        return watcher_ ? watcher_->signal(SIGKILL) : void();
      case 4:
        signal_ranks(pool, SIGSTOP);
        rest(1000, 1200);
        return signal_ranks(pool, SIGCONT);
      case 5:
        return relay_->cut();
      case 6:
        return signal_ranks(pool, SIGTERM);
      case 7:
        return fill_disk();
      case 8:
        return start_backups();
      default:
        return rot_checkpoints();
    }
  }

  void check_watcher() {
    if (!watcher_ || watcher_->is_running()) return;
    if (watcher_->wait() == 0) {
      const Json results = Json::parse(watcher_->out());
      EXPECT_TRUE(timeless(results) == expected_.at(results["name"])) << "watched job " << results["job"];
    }
    watcher_.reset();
  }

  /// Restarts what has died, on any number of ranks. Returns the jobs that have not succeeded yet.
  std::vector<std::string> tend() {
    for (int pool = 0; pool < 2; ++pool) {
      if (!pools_[pool] || !pools_[pool]->is_running()) start_pool(pool);
    }
    std::vector<std::string> unfinished;
    const Json listed = ask({"status"});
    for (const Json& job : listed["jobs"]) {
      if (job["state"] != "succeeded") unfinished.push_back(job["job"]);
      if (job["state"] != "failed") continue;
      EXPECT_THAT(job["error"].get<std::string>(),
                  testing::ContainsRegex("lost 3 workers in a row|is missing; send it first"));
      (void)ask({"retry", job["job"]});
    }
    check_watcher();
    if (!watcher_ && !unfinished.empty()) {
      watcher_.emplace(quarry_command(
          Words{"watch", unfinished.back(), "--out", folder_ / unfinished.back(), "--configurations", "all"} +
          through_relay()));
    }
    return unfinished;
  }

  TempFolder folder_;
  const char* small_disk_ = std::getenv("QUARRY_CHAOS_DISK");
  std::filesystem::path state_ = (small_disk_ == nullptr ? folder_.path() : small_disk_) / "state";
  std::string job_ = folder_.write("job.toml", kChaosJob);
  std::string reader_ = folder_.write("reader.toml", kChaosReader);
  std::map<std::string, Json> expected_;
  std::set<std::string> stored_;
  std::mt19937 random_{static_cast<unsigned>(setting("QUARRY_CHAOS_SEED", 1))};
  std::mt19937 random_blobs_{random_()};
  std::optional<Server> server_;
  std::optional<Relay> relay_;
  std::array<std::optional<Process>, 2> pools_;
  std::optional<Process> watcher_;
  std::array<std::optional<Process>, 2> backups_;
};

TEST_F(Chaos, LosesAndDoublesNothing) {
  std::vector<std::string> acknowledged;
  std::array<int, kKinds> kinds{};
  std::iota(kinds.begin(), kinds.end(), 0);
  const int faults = setting("QUARRY_CHAOS_FAULTS", 3 * kKinds);
  for (int fault = 0; fault < faults; ++fault) {
    if (tend().size() < 3) {
      acknowledged.push_back(ask({"submit", job_})["job"]);
      acknowledged.push_back(ask(reader_of("submit", acknowledged.back()))["job"]);
    }
    rest(50, 450);
    if (fault % kKinds == 0) std::ranges::shuffle(kinds, random_);
    strike(kinds[fault % kKinds]);
  }
  await("the jobs to end", [&] {
    rest(100, 101);
    return tend().empty();
  });

  EXPECT_EQ(ask({"status"})["jobs"].size(), acknowledged.size());
  expect_results(*server_, acknowledged);
  back_up();
  expect_results(Server(folder_ / "backup"), acknowledged);
  std::cout << acknowledged.size() << " jobs went through " << faults << " faults\n";
}

}  // namespace
}  // namespace quarry::test
