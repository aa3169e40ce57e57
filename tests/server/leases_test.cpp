#include <atomic>
#include <future>

#include "common/system/launch.h"
#include "tests/server/fixture.h"
#include "tests/support/process.h"

namespace quarry::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Coordinator = CoordinatorFixture;
using Release = v1::ReleaseTaskRequest;
using Status = v1::JobStatus;

TEST_F(Coordinator, RefusesEveryCallFromAStaleLease) {
  const std::string id = submit(chain_job(3));
  const v1::Task stale = acquire("a");
  EXPECT_THAT(pass(61s), ElementsAre("a"));
  const v1::Task fresh = acquire("b");
  EXPECT_EQ(fresh.lease().attempt(), stale.lease().attempt() + 1);
  EXPECT_TRUE(refused(Code::kAborted, [&] { coordinator->commit(chain_commit(stale, 1, 0, 1)); }));
  EXPECT_TRUE(refused(Code::kAborted, [&] { heartbeat(stale); }));
  EXPECT_TRUE(refused(Code::kAborted, [&] { release(stale, Release::REASON_FAILED); }));
  EXPECT_EQ(status(id).configurations_done(), 0);
  EXPECT_EQ(status(id).state(), Status::STATE_RUNNING);
}

TEST_F(Coordinator, TakesARepeatedCommitOnceEvenAfterTheTaskEndedAndARestart) {
  const std::string id = submit(chain_job(3));
  const v1::Task task = acquire();
  for (const auto& commit : {chain_commit(task, 1, 0, 1), chain_commit(task, 2, 1, 3)}) {
    coordinator->commit(commit);
    coordinator->commit(commit);
    restart();
    coordinator->commit(commit);
  }
  EXPECT_EQ(status(id).configurations_done(), 3);
  EXPECT_EQ(status(id).updates_done(), 14);
}

TEST_F(Coordinator, RefusesACommitThatIsNotTheNextAndKeepsNoneOfIt) {
  const std::string id = submit(chain_job(4));
  const v1::Task task = acquire();
  coordinator->commit(chain_commit(task, 1, 0, 1));
  std::vector commits{chain_commit(task, 3, 1, 2), chain_commit(task, 2, 0, 2), chain_commit(task, 2, 2, 3),
                      chain_commit(task, 2, 1, 5)};
  const auto spoilt = [&]() -> v1::CommitRequest& { return commits.emplace_back(chain_commit(task, 2, 1, 3)); };
  spoilt().mutable_results()->RemoveLast();
  spoilt().mutable_results(1)->set_stream(1);
  spoilt().mutable_results(1)->set_blob(sha256_of("never sent"));
  spoilt().mutable_checkpoint()->set_blob(sha256_of("never sent"));
  spoilt().mutable_checkpoint()->set_update(9);
  spoilt().clear_checkpoint();
  for (const auto& commit : commits) {
    EXPECT_TRUE(refused(Code::kFailedPrecondition, [&] { coordinator->commit(commit); })) << commit.DebugString();
  }
  EXPECT_EQ(status(id).configurations_done(), 1);
  coordinator->commit(chain_commit(task, 2, 1, 4));
  EXPECT_EQ(status(id).state(), Status::STATE_SUCCEEDED);
}

TEST_F(Coordinator, KeepsALeaseWhileItMovesAndTakesItWhenItHangs) {
  submit(chain_job(3));
  const v1::Task task = acquire();
  for (int beat = 1; beat <= 40; ++beat) {
    EXPECT_THAT(pass(60s), IsEmpty());
    heartbeat(task, beat);
  }
  for (int beat = 1; beat <= server::Timing::kLeasesInStall; ++beat) {
    EXPECT_THAT(pass(60s), IsEmpty());
    heartbeat(task, 40);
  }
  EXPECT_THAT(pass(1s), ElementsAre("a"));
}

TEST_F(Coordinator, FailsATaskAfterThreeLossesAndGivesEachReason) {
  const std::string id = submit(chain_job(3));
  release(acquire(), Release::REASON_CRASHED, "out of memory");
  acquire();
  pass(61s);
  restart();
  EXPECT_EQ(status(id).state(), Status::STATE_QUEUED);
  release(acquire(), Release::REASON_CRASHED, "bus error");
  EXPECT_EQ(status(id).state(), Status::STATE_FAILED);
  EXPECT_THAT(status(id).failure().message(), AllOf(HasSubstr("stream 0"), HasSubstr("out of memory"),
                                                    HasSubstr(R"("node-a" was silent)"), HasSubstr("bus error")));

  EXPECT_FALSE(coordinator->submit(resuming(chain_job(3))).has_failure());
  release(acquire(), Release::REASON_CRASHED);
  coordinator->commit(chain_commit(acquire(), 1, 0, 3));
  EXPECT_EQ(status(id).state(), Status::STATE_SUCCEEDED);
}

TEST_F(Coordinator, CountsNeitherOrderlyStopsNorLossesBeforeACommit) {
  const std::string id = submit(chain_job(9));
  for (int round = 0; round < 4; ++round) {
    release(acquire(), Release::REASON_STOPPING);
    release(acquire(), Release::REASON_CRASHED);
    const v1::Task task = acquire();
    coordinator->commit(chain_commit(task, 1, round, round + 1));
    release(task, Release::REASON_CRASHED);
  }
  EXPECT_EQ(status(id).state(), Status::STATE_QUEUED);
}

TEST_F(Coordinator, RetriesATaskThatFailedOnlyWhenAsked) {
  const std::string id = submit(chain_job(3));
  release(acquire(), Release::REASON_FAILED, "no such start");
  EXPECT_EQ(coordinator->submit(chain_job(3)).state(), Status::STATE_FAILED);
  EXPECT_EQ(status(id).failure().message(), "no such start");
  EXPECT_FALSE(try_acquire());
  EXPECT_FALSE(coordinator->submit(resuming(chain_job(3))).has_failure());
  EXPECT_TRUE(try_acquire());
}

TEST(Leases, OutlastAStallOfTheCoordinatorItself) {
  const TempFolder folder;
  server::Time now;
  std::chrono::seconds stall{0};
  // The stall falls between the next two readings, as a wait for the mutex does.
  const server::Clock clock = [&] { return std::exchange(now, now + std::exchange(stall, 0s)); };
  server::Store store(folder / "state.db");
  server::BlobStore blobs(folder / "blobs", clock);
  server::Coordinator coordinator(store, blobs, {}, clock);
  coordinator.submit(chain_job(3));
  coordinator.acquire(worker_pool("a"), [] { return false; });
  stall = 100s;
  EXPECT_THAT(coordinator.expire_leases(), IsEmpty());
  now += 100s;
  EXPECT_THAT(coordinator.expire_leases(), testing::ElementsAre("a"));
}

TEST_F(Coordinator, TakesBackTheTaskOfAPoolThatAsksAgain) {
  submit(chain_job(3));
  const v1::Task first = acquire();
  for (int again = 0; again < 4; ++again) EXPECT_EQ(acquire().lease().task(), first.lease().task());
  EXPECT_TRUE(refused(Code::kAborted, [&] { heartbeat(first); }));
}

TEST_F(Coordinator, GivesAnIdToItsNewestProcessAndRefusesTheOneBefore) {
  submit(chain_job(3));
  coordinator->local_pool_starts("a");
  const v1::Task first = acquire("a");
  v1::Pool restarted = worker_pool("a");
  restarted.set_instance("second start");
  const v1::Task second = try_acquire(restarted).value();
  EXPECT_EQ(second.lease().task(), first.lease().task());
  EXPECT_EQ(coordinator->list_pools().local_pool_failure(), "");

  EXPECT_TRUE(refused(Code::kFailedPrecondition, [&] { acquire("a"); }, kLoneRanks));
  EXPECT_FALSE(heartbeat(second).yield());
  EXPECT_EQ(coordinator->list_pools().local_pool_failure(), kLoneRanks);
}

TEST_F(Coordinator, TellsAChainOfAnIdlePoolThatCouldRunItsSteps) {
  restart({.acquire = 600s});
  submit(chain_job(3));
  const v1::Task task = acquire();
  const auto idle = [&](const v1::Pool& pool, int count) {
    auto call = std::async(std::launch::async, [this, pool] { coordinator->acquire(pool, [] { return false; }); });
    await("the pool to ask", [&] { return coordinator->counters().idle_pools == count; });
    return call;
  };
  v1::Pool small = worker_pool("small");
  small.set_memory_per_rank(1);
  const auto unfit = idle(small, 1);
  EXPECT_EQ(heartbeat(task).idle_pools(), 0);
  const auto fit = idle(worker_pool("b"), 2);
  EXPECT_EQ(heartbeat(task).idle_pools(), 1);
  coordinator->close();
  unfit.wait();
  fit.wait();
}

TEST_F(Coordinator, ShowsUncommittedUpdatesOnlyWhileTheirLeaseLasts) {
  const std::string id = submit(chain_job(9));
  const v1::Task task = acquire();
  coordinator->commit(chain_commit(task, 1, 0, 1));
  heartbeat(task, 1, 15);
  EXPECT_EQ(status(id).updates_done(), 15);
  EXPECT_EQ(status(id).activity(), "generate");
  pass(61s);
  EXPECT_EQ(status(id).updates_done(), 10);
}

TEST_F(Coordinator, KeepsEverythingAndRenewsLeasesOverARestart) {
  const std::string id = submit(chain_job(3));
  const v1::Task task = acquire();
  v1::CommitRequest commit = chain_commit(task, 1, 0, 1);
  commit.mutable_checkpoint()->set_key(0xfedcba9876543210);
  coordinator->commit(commit);
  v1::GetJobResponse before = coordinator->get_job(id);
  before.mutable_status()->clear_commits();
  pass(59s);
  restart();
  EXPECT_EQ(coordinator->get_job(id).DebugString(), before.DebugString());
  EXPECT_THAT(pass(59s), IsEmpty());
  heartbeat(task);
  EXPECT_THAT(pass(61s), ElementsAre("a"));
  EXPECT_EQ(acquire("b").chain().checkpoint().DebugString(), commit.checkpoint().DebugString());
}

TEST_F(Coordinator, FreesTheLeaseOfAnEarlierLocalPoolWithoutCountingIt) {
  const std::string id = submit(chain_job(3));
  for (const std::string pool : {"1", "2", "3", "4"}) {
    coordinator->local_pool_starts(pool);
    acquire(pool);
    restart();
    EXPECT_EQ(status(id).state(), Status::STATE_QUEUED);
  }
}

TEST_F(Coordinator, ListsPoolsHeardWithinALease) {
  const std::string id = submit(chain_job(3));
  const v1::Task task = acquire("a");
  try_acquire(worker_pool("b"));
  EXPECT_EQ(coordinator->list_pools().pools_size(), 2);
  pass(40s);
  heartbeat(task);
  pass(40s);
  ASSERT_EQ(coordinator->list_pools().pools_size(), 1);
  EXPECT_EQ(coordinator->list_pools().pools(0).job_id(), id);
  EXPECT_TRUE(refused(Code::kInvalidArgument, [&] { try_acquire(v1::Pool()); }));
}

TEST_F(Coordinator, WakesAWaitingPoolForWorkAndForItsOwnEnd) {
  restart({.acquire = 600s});
  const auto waiting = [&](const std::string& pool, int known) {
    auto task = std::async(std::launch::async, [this, pool] { return acquire(pool); });
    await("the pool to ask", [&] { return coordinator->list_pools().pools_size() == known; });
    return task;
  };
  auto served = waiting("a", 1);
  const std::string id = submit(chain_job(1));
  EXPECT_EQ(served.get().job_id(), id);
  auto turned_away = waiting("b", 2);
  coordinator->close();
  EXPECT_TRUE(refused(Code::kUnavailable, [&] { turned_away.get(); }));
}

TEST_F(Coordinator, SendsAWatcherTheLastCommitBeforeItCloses) {
  v1::WatchJobRequest request;
  request.set_id(submit(chain_job(3)));
  const v1::CommitRequest commit = chain_commit(acquire(), 1, 0, 2);
  std::atomic<int> replies = 0;
  int events = 0;
  const auto receive = [&](const v1::WatchJobResponse& reply) {
    events += reply.events_size();
    return ++replies > 0;
  };
  auto watcher = std::async(std::launch::async, [&] { coordinator->watch(request, receive, [] { return false; }); });
  await("the first reply", [&] { return replies > 0; });
  coordinator->commit(commit);
  coordinator->close();
  EXPECT_TRUE(refused(Code::kUnavailable, [&] { watcher.get(); }));
  EXPECT_EQ(events, 2);
}

TEST_F(Coordinator, LeasesNothingToACallerWhoHungUp) {
  const std::string id = submit(chain_job(1));
  EXPECT_FALSE(coordinator->acquire(worker_pool("a"), [] { return true; }).has_task());
  EXPECT_EQ(status(id).state(), Status::STATE_QUEUED);
}

}  // namespace
}  // namespace quarry::test
