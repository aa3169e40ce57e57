// Whose task a pool gets, and what owners may do to their jobs.
#include "tests/server/fixture.h"

namespace quarry::test {
namespace {

using namespace std::chrono_literals;
using Status = v1::JobStatus;
using Release = v1::ReleaseTaskRequest;
using testing::HasSubstr;

class Scheduling : public CoordinatorFixture {
 protected:
  std::string submit_as(const std::string& owner, const std::string& resources = {}, int streams = 1) {
    v1::SubmitJobRequest request = chain_job(9, streams, random_hex(4));
    *request.mutable_job()->mutable_resources() = parsed<v1::Resources>(resources);
    return coordinator->submit(request, {owner, v1::Token::ROLE_USER}).id();
  }

  void work_for(const v1::Task& task, int minutes) {
    for (int minute = 0; minute < minutes; ++minute) {
      pass(60s);
      heartbeat(task, ++progress_);
    }
  }

 private:
  std::uint64_t progress_ = 0;
};

TEST_F(Scheduling, SharesPoolsAmongOwnersWhateverTheirPriorities) {
  submit_as("first", "", 9);
  const std::string urgent = submit_as("first", "priority: 5", 9);
  const std::string other = submit_as("second", "priority: -5", 9);
  std::map<std::string, int> pools;
  for (const char* pool : {"a", "b", "c", "d", "e", "f"}) ++pools[acquire(pool).job_id()];
  EXPECT_EQ(pools, (std::map<std::string, int>{{urgent, 3}, {other, 3}}));
}

TEST_F(Scheduling, CountsAnOwnersShareInRanks) {
  const std::string first = submit_as("first", "", 9);
  const std::string second = submit_as("second", "", 9);
  v1::Pool large = worker_pool("large");
  large.set_ranks(8);
  EXPECT_EQ(try_acquire(large).value().job_id(), first);
  for (const char* pool : {"a", "b", "c", "d"}) EXPECT_EQ(acquire(pool).job_id(), second);
  EXPECT_EQ(acquire("e").job_id(), first);
}

TEST_F(Scheduling, PassesOverAJobWhoseLatticeThePoolsRanksCannotPartition) {
  v1::SubmitJobRequest odd = chain_job(1, 1, "odd");
  for (int& extent : *odd.mutable_job()->mutable_generate()->mutable_lattice()) extent = 6;
  const std::string waiting = submit(odd);
  const std::string even = submit(chain_job(1));
  EXPECT_EQ(acquire().job_id(), even);
  EXPECT_THAT(status(waiting).activity(), HasSubstr("no grid of 2 ranks"));
}

TEST_F(Scheduling, CountsTheTasksThatAPoolCouldTakeUpToALimit) {
  submit_as("first", "", 2);
  submit_as("first", "device: DEVICE_CUDA", 4);
  coordinator->set_paused(submit_as("first", "", 8), true);
  submit_as("second", "", 3);
  for (const auto& [most, count] : {std::pair{0, 0}, {1, 1}, {4, 4}, {99, 5}}) {
    EXPECT_EQ(coordinator->waiting_tasks(worker_pool("a"), most), count);
  }
}

TEST_F(Scheduling, AsksAChainToYieldAtACommitOnceItsTurnIsOver) {
  submit_as("first");
  const v1::Task task = acquire();
  const std::string other = submit_as("second");
  work_for(task, 9);
  EXPECT_FALSE(coordinator->commit(chain_commit(task, 1, 0, 1)).yield());
  work_for(task, 2);
  EXPECT_TRUE(coordinator->commit(chain_commit(task, 2, 1, 2)).yield());
  release(task, Release::REASON_STOPPING);
  EXPECT_EQ(acquire().job_id(), other);
}

TEST_F(Scheduling, AsksAChainToYieldToItsOwnersHigherPriorityAlone) {
  submit_as("first");
  const v1::Task task = acquire();
  submit_as("first");
  work_for(task, 20);
  EXPECT_FALSE(coordinator->commit(chain_commit(task, 1, 0, 1)).yield());
  submit_as("first", "priority: 1");
  EXPECT_TRUE(coordinator->commit(chain_commit(task, 2, 1, 2)).yield());
}

TEST_F(Scheduling, SaysWhichResourceAJobWaitsFor) {
  for (const auto& [resources, words] : {std::pair{"pool: 'node-b'", "the pool \"node-b\""},
                                         {"device: DEVICE_CUDA", "with GPUs"},
                                         {"ranks: 4", "at least 4 ranks"}}) {
    const std::string id = submit_as("first", resources);
    EXPECT_EQ(try_acquire(), std::nullopt);
    EXPECT_THAT(status(id).activity(), HasSubstr(words));
  }
  EXPECT_EQ(coordinator->waiting_tasks(worker_pool("b"), 9), 1);
  EXPECT_NE(try_acquire(worker_pool("b")), std::nullopt);
}

TEST_F(Scheduling, ListsEachWaitingJobWithItsOwnReason) {
  submit_as("first");
  const v1::Task task = acquire();
  work_for(task, 5);
  release(task, Release::REASON_STOPPING);
  v1::Pool pool = worker_pool("a");
  pool.set_seconds_left(290);
  EXPECT_EQ(try_acquire(pool), std::nullopt);
  for (const char* resources : {"", "ranks: 4", "ranks: 8", "ranks: 4"}) submit_as("first", resources);
  const v1::ListJobsResponse page = coordinator->list_jobs("");
  std::vector<std::string> reasons;
  for (const Status& job : page.jobs()) reasons.push_back(job.activity());
  EXPECT_THAT(reasons, testing::ElementsAre(HasSubstr("4 ranks"), HasSubstr("8 ranks"), HasSubstr("4 ranks"),
                                            HasSubstr("a free pool"), HasSubstr("needs 300 s")));
}

TEST_F(Scheduling, RefusesAPoolOfAnotherVersionByName) {
  submit(chain_job(1));
  v1::Pool pool = worker_pool("old");
  pool.clear_version();
  pool.mutable_platform()->set_build("quarry 0.1.0");
  EXPECT_TRUE(refused(Code::kFailedPrecondition, [&] { try_acquire(pool); }, R"("node-old" runs "quarry 0.1.0")"));
}

TEST_F(Scheduling, KeepsATaskFromAPoolWhoseTimeHasProvedTooShort) {
  const std::string id = submit_as("first");
  const v1::Task task = acquire();
  work_for(task, 5);
  release(task, Release::REASON_STOPPING);
  v1::Pool pool = worker_pool("a");
  pool.set_seconds_left(290);
  EXPECT_EQ(try_acquire(pool), std::nullopt);
  EXPECT_THAT(status(id).activity(), HasSubstr("needs 300 s"));
  pool.set_seconds_left(310);
  EXPECT_NE(try_acquire(pool), std::nullopt);
}

TEST_F(Scheduling, LetsAUserChangeOnlyTheirOwnJobs) {
  const std::string id = submit_as("first");
  const server::Caller other{"second", v1::Token::ROLE_USER};
  EXPECT_TRUE(refused(Code::kPermissionDenied, [&] { coordinator->cancel(id, other); }, "belongs to first"));
  EXPECT_TRUE(refused(Code::kPermissionDenied, [&] { coordinator->set_paused(id, true, other); }));
  EXPECT_TRUE(refused(Code::kPermissionDenied, [&] { coordinator->retry(id, other); }));
  EXPECT_TRUE(refused(Code::kPermissionDenied, [&] { coordinator->extend(id, 99, other); }));
  EXPECT_TRUE(refused(Code::kPermissionDenied, [&] { coordinator->delete_job(id, other); }));
  submit(chain_job(1));
  EXPECT_TRUE(refused(Code::kPermissionDenied, [&] { coordinator->submit(resuming(chain_job(2)), other); }));
  EXPECT_EQ(coordinator->cancel(id, {"first", v1::Token::ROLE_USER}).state(), Status::STATE_CANCELLED);
}

TEST_F(Scheduling, PausesAtACheckpointAndStaysSoThroughARestart) {
  const std::string id = submit_as("first");
  const v1::Task task = acquire();
  coordinator->set_paused(id, true);
  EXPECT_TRUE(coordinator->commit(chain_commit(task, 1, 0, 2)).yield());
  release(task, Release::REASON_STOPPING);
  restart();
  EXPECT_EQ(status(id).state(), Status::STATE_PAUSED);
  EXPECT_EQ(try_acquire(), std::nullopt);
  coordinator->set_paused(id, false);
  EXPECT_EQ(acquire().chain().checkpoint().next_index(), 2);
}

TEST_F(Scheduling, RetriesAFailedTaskAndKeepsAFailedResult) {
  const std::string id = submit(chain_job(2));
  v1::Task task = acquire();
  v1::CommitRequest first = chain_commit(task, 1, 0, 1);
  first.mutable_results(0)->mutable_failure()->set_message("no convergence");
  coordinator->commit(first);
  release(task, Release::REASON_FAILED, "a fault");
  EXPECT_EQ(coordinator->retry(id).state(), Status::STATE_QUEUED);
  coordinator->commit(chain_commit(acquire(), 1, 1, 2));
  EXPECT_EQ(status(id).state(), Status::STATE_FAILED);
  EXPECT_EQ(status(id).failure().message(), "no convergence");
}

TEST_F(Scheduling, TakesAChainBackFromADamagedCheckpointAndDoublesNoResult) {
  const std::string id = submit(chain_job(4));
  v1::Task task = acquire();
  coordinator->commit(chain_commit(task, 1, 0, 1, "first"));
  coordinator->commit(chain_commit(task, 2, 1, 3, "second"));
  for (const auto& [links, next_index] : {std::pair{"second", 1}, {"first", 0}}) {
    std::filesystem::rename(folder.write("rot", "rot"), folder / "blobs" / sha256_of(links));
    EXPECT_TRUE(refused(Code::kDataLoss, [&] { blobs->verify(sha256_of(links)); }));
    release(task, Release::REASON_FAILED, "damaged");
    task = acquire();
    EXPECT_EQ(task.chain().checkpoint().next_index(), next_index);
  }
  coordinator->commit(chain_commit(task, 1, 0, 4));
  EXPECT_EQ(status(id).state(), Status::STATE_SUCCEEDED);
  EXPECT_EQ(status(id).configurations_done(), 4);
  EXPECT_EQ(status(id).updates_done(), status(id).updates_total());
}

TEST_F(Scheduling, CollectsOnlyWhatNothingNamesOrAwaits) {
  const std::string id = submit(file_job({"own", "shared"}));
  v1::SubmitJobRequest second = file_job({"shared"});
  second.set_request_id("second");
  submit(second);
  upload("not yet submitted");
  EXPECT_TRUE(refused(Code::kFailedPrecondition, [&] { coordinator->delete_job(id); }, "cancel it first"));
  coordinator->cancel(id);
  coordinator->delete_job(id);
  EXPECT_TRUE(refused(Code::kNotFound, [&] { status(id); }));
  EXPECT_EQ(coordinator->collect_garbage().bytes(), 3);
  EXPECT_TRUE(has_blob("shared") && has_blob("not yet submitted") && !has_blob("own"));
  EXPECT_EQ(acquire().file().name(), "shared");
}

TEST(FairQueue, OffersOnlyTheFirstOfTheJobsThatCannotFitAPool) {
  using Verdict = server::FairQueue::Verdict;
  server::FairQueue queue;
  for (int job = 1; job <= 9000; ++job) queue.add({"one", 0, job, job == 5000 || job == 9000 ? "small" : "large"});
  std::vector<server::JobNumber> offered;
  queue.offer({}, [&](server::JobNumber job) {
    offered.push_back(job);
    return job == 1 ? Verdict::kUnfit : Verdict::kPassed;
  });
  EXPECT_THAT(offered, testing::ElementsAre(1, 5000, 9000));
}

using Waiting = CoordinatorFixture;

TEST_F(Waiting, AJobSaysWhatHoldsItsPoolBack) {
  const std::string id = submit(chain_job(1));
  coordinator->note_held_back("gpu", "QOSMaxJobsPerUserLimit");
  EXPECT_EQ(status(id).activity(), "waiting for a pool; the cluster holds back the pool gpu: QOSMaxJobsPerUserLimit");
}

}  // namespace
}  // namespace quarry::test
