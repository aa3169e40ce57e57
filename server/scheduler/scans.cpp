// A scan, as the sum of its rows.
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <array>
#include <thread>

#include "common/job/scan.h"
#include "server/refusal.h"
#include "server/scheduler/coordinator.h"

namespace quarry::server {
namespace {

/// A scan has the first of these states that a row has.
constexpr std::array kPrecedence{v1::JobStatus::STATE_RUNNING, v1::JobStatus::STATE_QUEUED,
                                 v1::JobStatus::STATE_PAUSED,  v1::JobStatus::STATE_CANCELLED,
                                 v1::JobStatus::STATE_FAILED,  v1::JobStatus::STATE_SUCCEEDED};

/// Between a watcher's looks at a scan, so that a long one holds the mutex for a small share of the time.
constexpr std::chrono::milliseconds kPauseForEachRow{1};

bool is_same(const v1::JobStatus& a, const v1::JobStatus& b) {
  return google::protobuf::util::MessageDifferencer::Equals(a, b);
}

/// Sends a row's events after those `seen`, with its status on the last. Returns whether the watcher still listens.
bool send_row(Store& store, JobNumber job, std::size_t row, const v1::JobStatus& status, std::uint64_t& seen,
              const auto& send) {
  for (bool is_last = false; !is_last;) {
    v1::WatchJobResponse reply = store.events_after(job, seen);
    reply.set_row(row);
    if (!reply.events().empty()) seen = reply.events().rbegin()->number();
    is_last = reply.events().empty() || seen >= status.last_event();
    if (is_last) *reply.mutable_row_status() = status;
    if (!send(reply)) return false;
  }
  return true;
}

}  // namespace

std::vector<JobNumber> Coordinator::parts_of(JobNumber number) {
  std::vector<JobNumber> rows = store_.rows_of(number);
  if (rows.empty()) rows.push_back(number);
  return rows;
}

std::vector<v1::JobStatus> Coordinator::statuses_of(const std::vector<JobNumber>& rows) {
  std::vector<v1::JobStatus> statuses(rows.size());
  std::ranges::transform(rows, statuses.begin(), [&](JobNumber row) { return status_of(row); });
  return statuses;
}

v1::JobStatus Coordinator::status_of_scan(JobNumber scan, const std::vector<v1::JobStatus>& rows) {
  v1::JobStatus sum = store_.status(scan);
  sum.set_rows(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const v1::JobStatus& row = rows[i];
    sum.set_configurations_done(sum.configurations_done() + row.configurations_done());
    sum.set_configurations_total(sum.configurations_total() + row.configurations_total());
    sum.set_revision(sum.revision() + row.revision());
    sum.set_commits(sum.commits() + row.commits());
    sum.set_updates_done(sum.updates_done() + row.updates_done());
    sum.set_updates_total(sum.updates_total() + row.updates_total());
    if (sum.warning().empty()) sum.set_warning(in_row(i, row.warning()));
    if (row.has_failure() && !sum.has_failure()) {
      *sum.mutable_failure() = row.failure();
      sum.mutable_failure()->set_message(in_row(i, row.failure().message()));
    }
  }
  const auto foremost = std::ranges::min_element(
      rows, {}, [](const v1::JobStatus& row) { return std::ranges::find(kPrecedence, row.state()); });
  sum.set_state(foremost->state());
  sum.set_activity(in_row(foremost - rows.begin(), foremost->activity()));
  return sum;
}

void Coordinator::watch_scan(JobNumber scan, std::vector<std::uint64_t> seen, std::uint64_t revision,
                             const Sender& send, const Abandoned& abandoned, Lock& lock) {
  const auto send_unlocked = [&](const v1::WatchJobResponse& reply) {
    lock.unlock();
    const bool is_heard = send(reply);
    lock.lock();
    return is_heard;
  };
  std::vector<v1::JobStatus> sent;
  while (!abandoned()) {
    const std::vector<JobNumber> rows = store_.rows_of(scan);
    if (rows.empty()) throw Refusal(Code::kNotFound, "the scan has been deleted");
    const std::vector<v1::JobStatus> statuses = statuses_of(rows);
    if (std::ranges::equal(statuses, sent, is_same)) {
      wait(status_changed_, lock, timing_.lease);
    } else {
      v1::WatchJobResponse whole;
      *whole.mutable_status() = status_of_scan(scan, statuses);
      require_revision(whole.status(), revision);
      seen.resize(rows.size());
      sent.resize(rows.size());
      for (std::size_t i = 0; i < rows.size(); ++i) require_events(statuses[i], seen[i]);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (is_same(sent[i], statuses[i])) continue;
        if (!send_row(store_, rows[i], i, statuses[i], seen[i], send_unlocked)) return;
      }
      sent = statuses;
      if (!send_unlocked(whole) || has_ended(whole.status())) return;
    }
    lock.unlock();
    std::this_thread::sleep_for(kPauseForEachRow * rows.size());
    lock.lock();
  }
}

}  // namespace quarry::server
