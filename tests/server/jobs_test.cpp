#include "tests/server/fixture.h"

namespace quarry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Submission = CoordinatorFixture;
using Job = CoordinatorFixture;
using Status = v1::JobStatus;

TEST_F(Submission, IsStoredWithItsDefaults) {
  const v1::GetJobResponse stored = coordinator->get_job(submit(chain_job(3, 2)));
  EXPECT_TRUE(stored.job().generate().has_overrelaxation());
  EXPECT_EQ(stored.job().step(1).wilson_loops().max_r(), 2);
  EXPECT_EQ(stored.status().state(), Status::STATE_QUEUED);
  EXPECT_EQ(stored.status().configurations_total(), 6);
  EXPECT_EQ(stored.status().updates_total(), 2 * 14);
}

TEST_F(Submission, RepeatedMakesOneJobEvenIfItSpellsOutADefault) {
  const std::string id = submit(chain_job(3));
  auto again = chain_job(3);
  again.mutable_job()->mutable_generate()->set_seed(1);
  EXPECT_EQ(submit(again), id);
  EXPECT_EQ(coordinator->list_jobs("").jobs_size(), 1);
  EXPECT_NE(submit(chain_job(3, 1, "another")), id);
}

TEST_F(Submission, OfAChangedJobNamesTheKeys) {
  submit(chain_job(3));
  auto changed = resuming(chain_job(5));
  changed.mutable_job()->mutable_generate()->set_beta(6.0);
  changed.mutable_job()->mutable_step(1)->mutable_wilson_loops()->set_max_r(1);
  changed.mutable_job()->add_step()->mutable_random_gauge();
  EXPECT_TRUE(refused(Code::kAlreadyExists, [&] { submit(changed); }, "in generate.beta"));
  changed.set_resume(false);
  EXPECT_TRUE(refused(Code::kAlreadyExists, [&] { submit(changed); }, "step.1.max_r, step.2"));
  EXPECT_TRUE(refused(Code::kAlreadyExists, [&] { submit(chain_job(5)); }, "generate.configurations"));
  EXPECT_TRUE(refused(Code::kAlreadyExists, [&] { submit(resuming(chain_job(2))); }, "generate.configurations"));
}

TEST_F(Submission, OfChangedBytesNamesTheFile) {
  auto request = resuming(file_job({"a.lat", "b.lat"}));
  submit(request);
  coordinator->commit(file_commit(acquire()));
  coordinator->commit(file_commit(acquire()));
  (*request.mutable_files())["b.lat"] = upload("other bytes");
  EXPECT_TRUE(refused(Code::kAlreadyExists, [&] { submit(request); }, "the bytes of \"b.lat\""));
}

TEST_F(Submission, ThatIsRefusedLeavesNoJob) {
  EXPECT_TRUE(refused(Code::kInvalidArgument, [&] { submit(chain_job(0)); }, "configurations"));
  EXPECT_TRUE(refused(Code::kInvalidArgument, [&] { submit(chain_job(1, 1, "")); }));
  EXPECT_TRUE(refused(Code::kInvalidArgument, [&] { submit(chain_job(1, 1, std::string(201, 'x'))); }));
  auto from_the_future = chain_job(1);
  v1::Job::GetReflection()->MutableUnknownFields(from_the_future.mutable_job())->AddVarint(99, 1);
  EXPECT_TRUE(refused(Code::kInvalidArgument, [&] { submit(from_the_future); }));
  auto files = file_job({"a.lat"});
  (*files.mutable_files())["a.lat"] = sha256_of("never sent");
  EXPECT_TRUE(refused(Code::kFailedPrecondition, [&] { submit(files); }, "a.lat"));
  files.clear_files();
  EXPECT_TRUE(refused(Code::kFailedPrecondition, [&] { submit(files); }, "a.lat"));
  EXPECT_EQ(coordinator->list_jobs("").jobs_size(), 0);
}

TEST_F(Submission, KeepsTextAsText) {
  auto request = chain_job(1, 1, "'); DROP TABLE jobs; --");
  request.mutable_job()->set_name("β = 5.7'; {} %s");
  EXPECT_EQ(status(submit(request)).name(), "β = 5.7'; {} %s");
  EXPECT_TRUE(refused(Code::kNotFound, [&] { status("' OR 1 = 1 --"); }));
}

TEST_F(Job, HasATaskForEachSelectedFile) {
  auto request = file_job({"0", "1", "2", "3"});
  request.mutable_job()->mutable_input()->set_first(1);
  request.mutable_job()->mutable_input()->set_every(2);
  const std::string id = submit(request);
  for (const int index : {1, 3}) {
    const v1::Task task = acquire();
    EXPECT_EQ(task.file().index(), index);
    EXPECT_EQ(task.file().blob(), sha256_of(std::to_string(index)));
    EXPECT_EQ(task.job().input().files_size(), 0);
    coordinator->commit(file_commit(task));
  }
  EXPECT_FALSE(try_acquire());
  EXPECT_EQ(status(id).state(), Status::STATE_SUCCEEDED);
}

TEST_F(Job, WithAFailedConfigurationFinishesTheOthersAndThenFails) {
  const std::string id = submit(file_job({"damaged", "sound"}));
  v1::CommitRequest failed = file_commit(acquire());
  *failed.mutable_results(0)->mutable_failure() = parsed<v1::Failure>("message: 'bad checksum' bad_input: true");
  coordinator->commit(failed);
  EXPECT_EQ(status(id).state(), Status::STATE_QUEUED);
  coordinator->commit(file_commit(acquire()));
  EXPECT_EQ(status(id).state(), Status::STATE_FAILED);
  EXPECT_EQ(status(id).configurations_done(), 2);
  EXPECT_EQ(status(id).failure().message(), "bad checksum");
  EXPECT_TRUE(status(id).failure().bad_input());
}

TEST_F(Job, ThatIsOldestGoesFirstUnlessItDoesNotFit) {
  auto huge = chain_job(1, 1, "huge");
  for (int& extent : *huge.mutable_job()->mutable_generate()->mutable_lattice()) extent = 128;
  const std::string unfit = submit(huge);
  const std::string older = submit(chain_job(1, 1, "older"));
  const std::string newer = submit(chain_job(1, 1, "newer"));
  EXPECT_EQ(status(unfit).activity(), "waiting for a pool");
  EXPECT_EQ(acquire("a").job_id(), older);
  EXPECT_EQ(acquire("b").job_id(), newer);
  EXPECT_FALSE(try_acquire(worker_pool("c")));
  EXPECT_EQ(status(unfit).state(), Status::STATE_QUEUED);
  EXPECT_THAT(status(unfit).activity(), HasSubstr("memory"));
}

TEST_F(Job, ThatIsExtendedGoesOnFromItsCheckpoint) {
  const std::string id = submit(chain_job(2));
  coordinator->commit(chain_commit(acquire(), 1, 0, 2));
  EXPECT_EQ(coordinator->submit(resuming(chain_job(2))).state(), Status::STATE_SUCCEEDED);
  EXPECT_EQ(submit(resuming(chain_job(5))), id);
  const v1::Task task = acquire();
  EXPECT_EQ(task.chain().checkpoint().next_index(), 2);
  EXPECT_EQ(task.job().generate().configurations(), 5);
  coordinator->commit(chain_commit(task, 1, 2, 5));
  EXPECT_EQ(status(id).state(), Status::STATE_SUCCEEDED);
  EXPECT_EQ(status(id).configurations_total(), 5);
  EXPECT_EQ(status(id).updates_done(), status(id).updates_total());
}

TEST_F(Job, ThatGrowsUnderAWorkerIsQueuedAgain) {
  const std::string id = submit(chain_job(2));
  const v1::Task task = acquire();
  submit(resuming(chain_job(3)));
  coordinator->commit(chain_commit(task, 1, 0, 2));
  EXPECT_EQ(status(id).state(), Status::STATE_QUEUED);
  EXPECT_EQ(acquire().chain().checkpoint().next_index(), 2);
}

TEST_F(Job, ThatIsCancelledKeepsItsResultsAndCanResume) {
  const std::string id = submit(chain_job(3, 2));
  const v1::Task task = acquire();
  coordinator->commit(chain_commit(task, 1, 0, 1));
  EXPECT_EQ(coordinator->cancel(id).state(), Status::STATE_CANCELLED);
  EXPECT_TRUE(refused(Code::kAborted, [&] { heartbeat(task); }));
  EXPECT_TRUE(refused(Code::kAborted, [&] { coordinator->commit(chain_commit(task, 2, 1, 2)); }));
  EXPECT_EQ(coordinator->submit(chain_job(3, 2)).state(), Status::STATE_CANCELLED);
  EXPECT_FALSE(try_acquire());
  EXPECT_EQ(coordinator->submit(resuming(chain_job(3, 2))).configurations_done(), 1);
  EXPECT_EQ(acquire("a").chain().checkpoint().next_index(), 1);
  EXPECT_FALSE(acquire("b").chain().has_checkpoint());
}

TEST_F(Job, ThatHasEndedIgnoresCancelling) {
  const std::string id = submit(chain_job(1));
  coordinator->commit(chain_commit(acquire(), 1, 0, 1));
  EXPECT_EQ(coordinator->cancel(id).state(), Status::STATE_SUCCEEDED);
}

TEST_F(Job, ListsNewestFirstAcrossPages) {
  std::vector<std::string> expected;
  for (int job = 0; job < 203; ++job) expected.insert(expected.begin(), submit(chain_job(1, 1, std::to_string(job))));
  const auto first = coordinator->list_jobs("");
  const auto second = coordinator->list_jobs(first.next_page_token());
  std::vector<std::string> listed;
  for (const auto& page : {first, second}) {
    for (const Status& job : page.jobs()) listed.push_back(job.id());
  }
  EXPECT_EQ(listed, expected);
  EXPECT_EQ(second.next_page_token(), "");
  EXPECT_TRUE(refused(Code::kInvalidArgument, [&] { coordinator->list_jobs("12x"); }));
}

/// Two streams of three configurations, committed out of order, and too large for one page.
class Results : public CoordinatorFixture {
 protected:
  Results() {
    const v1::Task zero = acquire("a");
    const v1::Task one = acquire("b");
    for (auto commit : {chain_commit(one, 1, 0, 2), chain_commit(zero, 1, 0, 3), chain_commit(one, 2, 2, 3)}) {
      for (auto& result : *commit.mutable_results()) result.add_steps()->set_name(std::string(400'000, 'x'));
      coordinator->commit(commit);
    }
  }

  static int place_of(const v1::ConfigurationResult& result) { return 10 * result.stream() + result.index(); }

  std::string id = submit(chain_job(3, 2));
};

TEST_F(Results, ComeInPagesByStreamThenIndex) {
  v1::ListResultsRequest request;
  request.set_id(id);
  std::vector<int> places;
  do {
    const auto page = coordinator->list_results(request);
    EXPECT_LE(page.ByteSizeLong(), 1 << 20);
    for (const auto& result : page.configurations()) places.push_back(place_of(result));
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_THAT(places, ElementsAre(0, 1, 2, 10, 11, 12));
}

TEST_F(Results, AreEventsNumberedInTheOrderOfTheirCommits) {
  restart();
  v1::WatchJobRequest request;
  request.set_id(id);
  request.set_after(1);
  std::vector<int> places;
  std::vector<bool> has_status;
  const auto receive = [&](const v1::WatchJobResponse& reply) {
    for (const v1::Event& event : reply.events()) {
      EXPECT_EQ(event.number(), places.size() + 2);
      places.push_back(place_of(event.configuration()));
    }
    has_status.push_back(reply.has_status());
    return true;
  };
  coordinator->watch(request, receive, [] { return false; });
  EXPECT_THAT(places, ElementsAre(11, 0, 1, 2, 12));
  EXPECT_THAT(has_status, ElementsAre(false, false, true));
}

TEST_F(Job, IsWatchedUntilItEnds) {
  v1::WatchJobRequest request;
  request.set_id(submit(chain_job(1)));
  std::vector<Status::State> states;
  v1::Task task;
  const auto answer = [&](const v1::WatchJobResponse& reply) {
    states.push_back(reply.status().state());
    if (states.size() == 1) task = acquire();
    if (states.size() == 2) coordinator->commit(chain_commit(task, 1, 0, 1));
    EXPECT_EQ(reply.events_size(), states.size() == 3 ? 1 : 0);
    return true;
  };
  coordinator->watch(request, answer, [] { return false; });
  EXPECT_THAT(states, ElementsAre(Status::STATE_QUEUED, Status::STATE_RUNNING, Status::STATE_SUCCEEDED));
}

}  // namespace
}  // namespace quarry::test
