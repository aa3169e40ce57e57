#include <map>

#include "common/job/status.h"
#include "tests/server/fixture.h"

namespace quarry::test {
namespace {

using Scan = CoordinatorFixture;

v1::SubmitJobRequest scan_request(int rows, int configurations = 2) {
  auto request = parsed<v1::SubmitJobRequest>("request_id: 'scan' job { name: 'family' }");
  for (int i = 0; i < rows; ++i) {
    v1::ScanRow& row = *request.add_scan();
    row.set_set(R"({"generate.beta":)" + std::to_string(i) + "}");
    *row.mutable_job() = chain_job(configurations).job();
    row.mutable_job()->clear_name();
    row.mutable_job()->mutable_generate()->set_beta(i);
  }
  return request;
}

TEST_F(Scan, AddsUpItsRowsWhichRunOnSeveralPoolsAndOutlastARestart) {
  const std::string id = submit(scan_request(3));
  const v1::Task first = acquire("a");
  const v1::Task second = acquire("b");
  EXPECT_EQ(second.job().name(), "family.1");
  EXPECT_EQ(status(second.job_id()).scan(), id);
  coordinator->commit(chain_commit(first, 1, 0, 2));
  release(second, v1::ReleaseTaskRequest::REASON_FAILED, "no good");
  restart();
  EXPECT_EQ(status(id).state(), v1::JobStatus::STATE_QUEUED);
  coordinator->commit(chain_commit(acquire(), 1, 0, 2));

  const v1::GetJobResponse scan = coordinator->get_job(id);
  EXPECT_EQ(scan.status().state(), v1::JobStatus::STATE_FAILED);
  EXPECT_THAT(scan.status().failure().message(), testing::MatchesRegex("row 1: .*no good"));
  EXPECT_EQ(scan.status().configurations_done(), 4);
  EXPECT_EQ(scan.status().configurations_total(), 6);
  EXPECT_EQ(scan.status().rows(), 3);
  EXPECT_EQ(scan.scan(2).set(), R"({"generate.beta":2})");
  EXPECT_EQ(scan.scan(2).status().state(), v1::JobStatus::STATE_SUCCEEDED);
}

TEST_F(Scan, WithOneBadRowMakesNoJob) {
  const auto is_refused = [&](const auto& spoil, const std::string& words) {
    v1::SubmitJobRequest request = scan_request(2);
    spoil(request, *request.mutable_scan(1));
    return refused(Code::kInvalidArgument, [&] { submit(request); }, words);
  };
  EXPECT_TRUE(is_refused([](auto&, auto& row) { row.mutable_job()->mutable_generate()->clear_beta(); }, "row 1"));
  EXPECT_TRUE(is_refused([](auto&, auto& row) { row.set_set("[1]"); }, "JSON object"));
  EXPECT_TRUE(is_refused([](auto&, auto& row) { row.set_set(std::string(5000, '[')); }, "nested"));
  EXPECT_TRUE(is_refused([](auto& all, auto&) { all.mutable_job()->add_step(); }, "only a name"));
  EXPECT_TRUE(is_refused([](auto& all, auto&) { all.mutable_job()->set_name("a\nb"); }, "control"));
  EXPECT_TRUE(refused(Code::kInvalidArgument, [&] { submit(scan_request(1001)); }, "1000"));
  EXPECT_TRUE(coordinator->list_jobs("").jobs().empty());
}

TEST_F(Scan, IsSubmittedOnceAndResumesWithMoreRowsAndConfigurations) {
  const std::string id = submit(scan_request(2));
  EXPECT_EQ(submit(scan_request(2)), id);
  EXPECT_TRUE(refused(Code::kAlreadyExists, [&] { submit(scan_request(3)); }, "2 rows"));
  EXPECT_TRUE(refused(Code::kAlreadyExists, [&] { submit(resuming(scan_request(1))); }, "2 rows"));
  EXPECT_TRUE(refused(Code::kAlreadyExists, [&] { submit(resuming(chain_job(2, 1, "scan"))); }, "2 rows"));
  v1::SubmitJobRequest other = resuming(scan_request(3, 5));
  other.mutable_scan(1)->mutable_job()->mutable_generate()->set_beta(9);
  EXPECT_TRUE(refused(Code::kAlreadyExists, [&] { submit(other); }, "generate.beta"));
  EXPECT_EQ(status(id).configurations_total(), 4);
  EXPECT_EQ(submit(resuming(scan_request(3, 5))), id);
  EXPECT_EQ(status(id).configurations_total(), 15);
}

TEST_F(Scan, IsChangedAsAWholeOrNotAtAll) {
  const std::string id = submit(scan_request(2));
  const std::string row = coordinator->get_job(id).scan(1).status().id();
  EXPECT_TRUE(refused(Code::kPermissionDenied, [&] { coordinator->cancel(id, {"other", v1::Token::ROLE_USER}); }));
  EXPECT_EQ(coordinator->set_paused(id, true).state(), v1::JobStatus::STATE_PAUSED);
  EXPECT_FALSE(try_acquire());
  coordinator->set_paused(id, false);
  coordinator->extend(row, 7);
  EXPECT_TRUE(refused(Code::kInvalidArgument, [&] { coordinator->extend(id, 5); }, "7 configurations already"));
  EXPECT_EQ(status(id).configurations_total(), 9);
  EXPECT_EQ(coordinator->extend(id, 8).configurations_total(), 16);

  const v1::Task task = acquire();
  EXPECT_EQ(coordinator->cancel(id).state(), v1::JobStatus::STATE_CANCELLED);
  EXPECT_TRUE(refused(Code::kAborted, [&] { heartbeat(task); }));
  EXPECT_EQ(coordinator->retry(id).state(), v1::JobStatus::STATE_QUEUED);
  coordinator->cancel(id);
  EXPECT_TRUE(refused(Code::kFailedPrecondition, [&] { coordinator->delete_job(row); }, "as a whole"));
  coordinator->delete_job(id);
  EXPECT_TRUE(coordinator->list_jobs("").jobs().empty());
}

TEST_F(Scan, IsWatchedFromEachRowsOwnEventToItsEnd) {
  v1::WatchJobRequest request;
  request.set_id(submit(scan_request(2)));
  coordinator->commit(chain_commit(acquire(), 1, 0, 2));
  request.add_after_rows(1);
  std::vector<std::pair<int, int>> seen;
  std::map<int, v1::JobStatus::State> rows;
  v1::JobStatus last;
  const auto receive = [&](const v1::WatchJobResponse& reply) {
    for (const v1::Event& event : reply.events()) seen.emplace_back(reply.row(), event.configuration().index());
    if (reply.has_row_status()) rows[reply.row()] = reply.row_status().state();
    if (reply.has_status() && !has_ended(reply.status())) coordinator->commit(chain_commit(acquire(), 1, 0, 2));
    last = reply.status();
    return true;
  };
  coordinator->watch(request, receive, [] { return false; });
  EXPECT_EQ(seen, (std::vector<std::pair<int, int>>{{0, 1}, {1, 0}, {1, 1}}));
  EXPECT_EQ(rows[1], v1::JobStatus::STATE_SUCCEEDED);
  EXPECT_EQ(last.state(), v1::JobStatus::STATE_SUCCEEDED);
  request.add_after_rows(3);
  EXPECT_TRUE(refused(Code::kOutOfRange, [&] { coordinator->watch(request, receive, [] { return false; }); }));
}

}  // namespace
}  // namespace quarry::test
