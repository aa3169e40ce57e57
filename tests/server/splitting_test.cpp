// When a pool splits into groups of ranks, what the groups get, and when they join again.
#include <future>

#include "tests/server/fixture.h"
#include "tests/support/process.h"

namespace quarry::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

v1::Pool splitting_pool(int ranks, const std::string& id = "a") {
  v1::Pool pool = worker_pool(id);
  pool.set_ranks(ranks);
  pool.clear_stays_whole();
  return pool;
}

v1::Pool group_in(v1::Pool pool, std::uint32_t ranks, std::uint32_t index) {
  pool.mutable_group()->set_ranks(ranks);
  pool.mutable_group()->set_index(index);
  return pool;
}

class Splitting : public CoordinatorFixture {
 protected:
  /// Its lattice of 4^4 sites can use 1, 2, 4, 8 or 16 ranks.
  std::string submit_streams(int streams, const std::string& keys = {}, const std::string& owner = "first") {
    v1::SubmitJobRequest request = chain_job(9, streams, random_hex(4));
    request.mutable_job()->MergeFrom(parsed<v1::Job>(keys));
    return coordinator->submit(request, {owner, v1::Token::ROLE_USER}).id();
  }

  /// Follows the order to split, and returns the task of each group that gets one.
  std::vector<v1::Task> split(const v1::Pool& pool, std::uint32_t expected_ranks) {
    EXPECT_EQ(ask(pool).split_ranks(), expected_ranks);
    std::vector<v1::Task> tasks;
    for (std::uint32_t index = 0; index < pool.ranks() / expected_ranks; ++index) {
      if (const auto task = try_acquire(group_in(pool, expected_ranks, index))) tasks.push_back(*task);
    }
    return tasks;
  }

  /// Commits the chain's next configuration, and returns whether the chain is then to yield.
  bool step(const v1::Task& task) {
    const int done = commits_[task.lease().DebugString()]++;
    const int next = static_cast<int>(task.chain().checkpoint().next_index()) + done;
    return coordinator->commit(chain_commit(task, done + 1, next, next + 1)).yield();
  }

  void finish(const v1::Task& task) { coordinator->commit(chain_commit(task, 1, 0, 9)); }
  void yield(const v1::Task& task) { release(task, v1::ReleaseTaskRequest::REASON_STOPPING); }

  const v1::Pool pool_ = splitting_pool(4);

 private:
  std::map<std::string, int> commits_;
};

TEST_F(Splitting, KeepsTheMostRanksBusyInTheSmallestGroups) {
  struct Case {
    int ranks, streams, group_ranks;
  };
  for (const Case& one : {Case{8, 1, 0},
                          {8, 2, 4},
                          {8, 3, 4},
                          {8, 7, 2},
                          {8, 8, 1},
                          {8, 99, 1},
                          {7, 1, 4},
                          {7, 3, 2},
                          {7, 7, 1},
                          {32, 1, 16},
                          {1, 5, 0}}) {
    const std::string id = submit_streams(one.streams);
    const v1::AcquireTaskResponse answer = ask(splitting_pool(one.ranks));
    EXPECT_EQ(answer.split_ranks(), one.group_ranks) << one.streams << " streams on " << one.ranks;
    EXPECT_EQ(answer.has_task(), one.group_ranks == 0);
    coordinator->cancel(id);
  }
}

TEST_F(Splitting, GivesEachGroupATaskAndTakesBackOnlyThatOfTheOneThatAsks) {
  const std::string id = submit_streams(4);
  const std::vector<v1::Task> tasks = split(pool_, 1);
  ASSERT_EQ(tasks.size(), 4);
  EXPECT_EQ(try_acquire(group_in(pool_, 1, 2)).value().lease().task(), tasks[2].lease().task());
  EXPECT_TRUE(refused(Code::kAborted, [&] { heartbeat(tasks[2]); }));
  EXPECT_FALSE(step(tasks[0]));

  finish(tasks[1]);
  const v1::ListPoolsResponse listed = coordinator->list_pools();
  ASSERT_EQ(listed.pools_size(), 1);
  EXPECT_EQ(listed.pools(0).pool().ranks(), 4);
  EXPECT_THAT(listed.pools(0).group_jobs(), ElementsAre(id, "", id, id));
  EXPECT_EQ(coordinator->counters().busy_pools, 1);
  EXPECT_TRUE(refused(Code::kInvalidArgument, [&] { ask(group_in(pool_, 2, 2)); }));
}

TEST_F(Splitting, MovesTheLastChainToTheWholePoolAtItsCommit) {
  submit_streams(2);
  const std::vector<v1::Task> tasks = split(pool_, 2);
  finish(tasks.at(0));
  EXPECT_FALSE(ask(group_in(pool_, 2, 0)).rejoin());
  EXPECT_FALSE(heartbeat(tasks.at(1)).yield());
  EXPECT_TRUE(step(tasks[1]));
  yield(tasks[1]);
  for (const int index : {0, 1}) EXPECT_TRUE(ask(group_in(pool_, 2, index)).rejoin());
  const v1::Task resumed = try_acquire(pool_).value();
  EXPECT_EQ(resumed.chain().checkpoint().next_index(), 1);
  EXPECT_FALSE(step(resumed));
}

TEST_F(Splitting, LeavesAChainAloneThatCannotUseMoreRanks) {
  submit_streams(1);
  const v1::Task task = split(splitting_pool(7), 4).at(0);
  for (int commit = 0; commit < 3; ++commit) EXPECT_FALSE(step(task));
}

TEST_F(Splitting, LetsNoSmallTaskPassALargeOneWhoseTurnHasCome) {
  submit(file_job({"a", "b", "c", "d", "e", "f"}));
  const std::vector<v1::Task> tasks = split(pool_, 1);
  pass(1s);
  const std::string large = submit_streams(1, "resources { ranks: 4 }", "second");
  for (const v1::Task& task : tasks) {
    coordinator->commit(file_commit(task));
    const v1::AcquireTaskResponse answer = ask(holder_of(task));
    EXPECT_FALSE(answer.has_task());
    EXPECT_EQ(answer.rejoin(), &task == &tasks.back());
  }
  EXPECT_EQ(try_acquire(pool_).value().job_id(), large);
}

TEST_F(Splitting, SharesItsGroupsAmongOwners) {
  const std::string first = submit_streams(9);
  const std::string second = submit_streams(9, "", "second");
  std::vector<std::string> jobs;
  for (const v1::Task& task : split(pool_, 1)) jobs.push_back(task.job_id());
  EXPECT_THAT(jobs, ElementsAre(first, second, first, second));
}

TEST_F(Splitting, GivesAnUrgentChainAllItsRanks) {
  submit_streams(4);
  const std::vector<v1::Task> tasks = split(pool_, 1);
  const std::string urgent = submit_streams(1, "resources { priority: 1 }");
  for (const v1::Task& task : tasks) {
    EXPECT_TRUE(step(task));
    yield(task);
  }
  EXPECT_TRUE(ask(group_in(pool_, 1, 0)).rejoin());
  EXPECT_EQ(try_acquire(pool_).value().job_id(), urgent);
}

TEST_F(Splitting, LeavesOtherPoolsTheirShare) {
  submit_streams(4);
  EXPECT_EQ(ask(splitting_pool(4, "b")).split_ranks(), 1);
  EXPECT_EQ(ask(pool_).split_ranks(), 2);
}

TEST_F(Splitting, AsksForMorePoolsAndHandsChainsToOneThatComes) {
  restart({.acquire = 600s});
  submit_streams(4);
  const std::vector<v1::Task> tasks = split(pool_, 1);
  EXPECT_EQ(coordinator->waiting_tasks(splitting_pool(4, "like"), 9), 3);
  EXPECT_EQ(coordinator->waiting_tasks(splitting_pool(1, "smaller"), 9), 0);
  EXPECT_FALSE(step(tasks.at(0)));

  auto other = std::async(std::launch::async,
                          [this] { return coordinator->acquire(splitting_pool(4, "b"), [] { return false; }); });
  await("the pool to ask", [&] { return coordinator->counters().idle_pools == 1; });
  EXPECT_TRUE(step(tasks[0]));
  yield(tasks[0]);
  EXPECT_EQ(other.get().task().lease().task(), tasks[0].lease().task());
}

TEST_F(Splitting, WidensAChainThatProvesSlowerThanEstimated) {
  submit_streams(4, "generate { thermalize: 0 }");
  const std::vector<v1::Task> tasks = split(pool_, 1);
  for (int minute = 1; minute <= 15; ++minute) {
    pass(60s);
    for (const v1::Task& task : tasks) heartbeat(task, minute);
  }
  for (const v1::Task& task : tasks) yield(task);
  v1::Pool next = pool_;
  EXPECT_EQ(ask(next).split_ranks(), 2);
  next.set_seconds_left(300);
  EXPECT_TRUE(ask(next).has_task());
}

TEST_F(Splitting, LosesEveryLeaseInACrashAndRunsTheLastAttemptAlone) {
  const std::string id = submit_streams(4);
  for (int crash = 1; crash <= 2; ++crash) {
    release(split(pool_, 1).at(0), v1::ReleaseTaskRequest::REASON_CRASHED, "out of memory");
    EXPECT_EQ(coordinator->counters().lost_leases, 4 * crash);
    EXPECT_TRUE(ask(group_in(pool_, 1, 3)).rejoin());
  }
  release(try_acquire(pool_).value(), v1::ReleaseTaskRequest::REASON_CRASHED, "out of memory");
  EXPECT_THAT(status(id).failure().message(), HasSubstr("stream 0 lost 3 workers"));
  EXPECT_EQ(try_acquire(pool_).value().chain().stream(), 1);
}

TEST_F(Splitting, GivesALastAttemptThePoolToItselfEvenIfItCannotUseAllRanks) {
  const v1::Pool pool = splitting_pool(32);
  submit_streams(2);
  for (int crash = 1; crash <= 2; ++crash) {
    const std::vector<v1::Task> tasks = split(pool, 16);
    ASSERT_EQ(tasks.size(), 2);
    release(tasks[0], v1::ReleaseTaskRequest::REASON_CRASHED, "out of memory");
  }
  EXPECT_EQ(split(pool, 16).size(), 1);
}

TEST_F(Splitting, OutlastsARestartAndRejoinsIfAGroupNeverCallsAgain) {
  submit_streams(9);
  const std::vector<v1::Task> tasks = split(pool_, 1);
  finish(tasks.at(3));
  restart();
  for (const auto wait : {0s, 40s}) {
    pass(wait);
    for (int index = 0; index < 3; ++index) heartbeat(tasks[index]);
    EXPECT_FALSE(step(tasks[0]));
  }
  EXPECT_THAT(pass(40s), testing::IsEmpty());
  EXPECT_TRUE(step(tasks[1]));
}

TEST_F(Splitting, ReusesAFourierTransformOnlyFromTheSameGrid) {
  const auto gauge_fixing = [&](const std::string& request_id) {
    v1::SubmitJobRequest request = file_job({"a"});
    request.set_request_id(request_id);
    request.mutable_job()->add_step()->mutable_gauge_fix();
    submit(request);
  };
  gauge_fixing("first");
  const v1::Task first = split(splitting_pool(3), 2).at(0);
  v1::CommitRequest commit = file_commit(first);
  for (const char* name : {"plaquette", "gauge_fix"}) commit.mutable_results(0)->add_steps()->set_name(name);
  coordinator->commit(commit);

  gauge_fixing("again");
  EXPECT_EQ(try_acquire(splitting_pool(2)).value().file().known().steps_size(), 2);
  EXPECT_EQ(try_acquire(splitting_pool(4)).value().file().known().steps_size(), 1);
}

}  // namespace
}  // namespace quarry::test
