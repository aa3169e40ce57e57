#include "tests/server/fixture.h"

namespace quarry::test {
namespace {

using Growth = CoordinatorFixture;

TEST_F(Growth, AChainGetsTheStepsThatWereCommittedOnItsCheckpoint) {
  submit(chain_job(2));
  const v1::Task task = acquire();
  v1::CommitRequest commit = chain_commit(task, 1, 0, 0);
  commit.mutable_checkpoint()->set_update(10);
  *commit.mutable_partial() = parsed<v1::ConfigurationResult>("update: 10 steps { name: 'plaquette' seconds: 7 }");
  commit.mutable_partial()->set_blob(commit.checkpoint().blob());
  coordinator->commit(commit);
  restart();
  const v1::ConfigurationResult known = acquire().chain().known();
  ASSERT_EQ(known.steps_size(), 1);
  EXPECT_EQ(known.steps(0).seconds(), 7);
}

TEST_F(Growth, AResultKeepsItsStepsWhateverTheNextAttemptGives) {
  v1::SubmitJobRequest request = resuming(file_job({"one"}));
  const std::string id = submit(request);
  v1::CommitRequest commit = file_commit(acquire());
  *commit.mutable_results(0)->add_steps() = parsed<v1::StepResult>("name: 'plaquette' seconds: 1");
  coordinator->commit(commit);

  request.mutable_job()->add_step()->mutable_wilson_loops();
  EXPECT_EQ(coordinator->submit(request).configurations_done(), 0);
  restart();
  const v1::Task task = acquire();
  EXPECT_EQ(task.file().known().steps_size(), 1);
  commit = file_commit(task);
  *commit.mutable_results(0) =
      parsed<v1::ConfigurationResult>("steps { name: 'plaquette' seconds: 2 } steps { name: 'wilson_loops' }");
  coordinator->commit(commit);

  const v1::ListResultsResponse page = coordinator->list_results(parsed<v1::ListResultsRequest>("id: '" + id + "'"));
  ASSERT_EQ(page.configurations_size(), 1);
  EXPECT_EQ(page.configurations(0).steps(0).seconds(), 1);
  EXPECT_EQ(page.configurations(0).steps_size(), 2);
  EXPECT_EQ(status(id).state(), v1::JobStatus::STATE_SUCCEEDED);
  EXPECT_EQ(status(id).configurations_done(), 1);
}

TEST_F(Growth, APoolLosesAFileThatHasMovedAndAWatcherBeginsAgain) {
  const std::string id = submit(file_job({"two"}));
  const v1::Task task = acquire();
  submit(resuming(file_job({"one", "two"})));
  EXPECT_TRUE(refused(Code::kAborted, [&] { coordinator->commit(file_commit(task)); }));
  const v1::Task again = acquire();
  EXPECT_EQ(again.file().name(), "two");
  EXPECT_EQ(again.file().index(), 1);
  const auto watch = [&] {
    coordinator->watch(
        parsed<v1::WatchJobRequest>("revision: 0 id: '" + id + "'"), [](const auto&) { return false; },
        [] { return false; });
  };
  EXPECT_TRUE(refused(Code::kAborted, watch, "follow it again"));
}

TEST_F(Growth, AChainThatHasLostItsCheckpointCannotChangeBelowItsResults) {
  v1::SubmitJobRequest request = resuming(chain_job(9));
  request.mutable_job()->mutable_generate()->mutable_hmc();
  submit(request);
  const v1::Task task = acquire();
  coordinator->commit(chain_commit(task, 1, 0, 5));
  std::filesystem::remove(folder / "blobs" / sha256_of("links"));
  release(task, v1::ReleaseTaskRequest::REASON_FAILED);
  *request.mutable_job()->mutable_generate()->add_change() = parsed<v1::Change>("from_update: 17 hmc { steps: 3 }");
  EXPECT_TRUE(refused(Code::kAlreadyExists, [&] { submit(request); }, "has done 18 updates"));
}

TEST_F(Growth, ARefusalChangesNothing) {
  const std::string id = submit(file_job({"one", "two"}));
  coordinator->commit(file_commit(acquire()));
  EXPECT_TRUE(refused(Code::kAlreadyExists, [&] { submit(resuming(file_job({"two", "three"}))); }, "no longer has"));
  const v1::Task task = acquire();
  EXPECT_EQ(task.file().name(), "two");
  EXPECT_EQ(task.file().index(), 1);
  EXPECT_EQ(status(id).configurations_done(), 1);
}

}  // namespace
}  // namespace quarry::test
