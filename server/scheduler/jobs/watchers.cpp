#include "server/scheduler/jobs/watchers.h"

#include <boost/scope_exit.hpp>
#include <fmt/format.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <thread>

#include "common/job/status.h"
#include "server/refusal.h"

namespace quarry::server {
namespace {

bool is_same(const v1::JobStatus& a, const v1::JobStatus& b) {
  return google::protobuf::util::MessageDifferencer::Equals(a, b);
}

void require_revision(const v1::JobStatus& status, std::uint64_t revision) {
  if (status.revision() == revision) return;
  throw Refusal(Code::kAborted, fmt::format("job {} has been extended, and goes on; follow it again", status.id()));
}

void require_events(const v1::JobStatus& status, std::uint64_t seen) {
  if (seen <= status.last_event()) return;
  throw Refusal(Code::kOutOfRange, fmt::format("job {} has {} events, not {}", status.id(), status.last_event(), seen));
}

}  // namespace

void Watchers::watch(JobNumber number, const v1::WatchJobRequest& request, const Sender& send,
                     const IsCancelled& is_cancelled, Lock& lock) {
  if (count_ >= most_) {
    throw Refusal(Code::kResourceExhausted, fmt::format("the coordinator has {} watchers, which is the limit", count_));
  }
  ++count_;
  BOOST_SCOPE_EXIT_ALL(&) {
    if (--count_ == 0) none_left_.notify_all();
  };
  const auto send_unlocked = [&](const v1::WatchJobResponse& reply) {
    return unlocked(lock, [&] { return send(reply); });
  };
  const std::uint64_t revision = request.has_revision() ? request.revision() : statuses_.of(number).revision();
  const Call call{number, revision, send_unlocked, is_cancelled, lock};
  if (store_.rows_of(number).empty()) {
    watch_job(call, request.after());
  } else {
    watch_scan(call, {request.after_rows().begin(), request.after_rows().end()});
  }
}

void Watchers::drain(Lock& lock) {
  constexpr Seconds kPatience{2};
  none_left_.wait_for(lock, kPatience, [&] { return count_ == 0; });
}

void Watchers::watch_job(const Call& call, std::uint64_t seen) {
  v1::JobStatus sent;
  while (!call.is_cancelled()) {
    const v1::JobStatus status = statuses_.of(call.job);
    const std::uint64_t last_event = status.last_event();
    require_revision(status, call.revision);
    require_events(status, seen);
    if (seen == last_event && is_same(status, sent)) {
      wakeups_.wait_for_status(call.lock, timing_.lease);
      continue;
    }
    v1::WatchJobResponse reply = store_.events_after(call.job, seen);
    seen = reply.events().empty() ? last_event : reply.events().rbegin()->number();
    if (seen == last_event) *reply.mutable_status() = sent = status;
    if (!call.send(reply) || has_ended(reply.status())) return;
  }
}

void Watchers::watch_scan(const Call& call, std::vector<std::uint64_t> seen) {
  std::vector<v1::JobStatus> sent;
  while (!call.is_cancelled()) {
    const std::vector<JobNumber> rows = store_.rows_of(call.job);
    if (rows.empty()) throw Refusal(Code::kNotFound, "the scan has been deleted");
    const std::vector<v1::JobStatus> statuses = statuses_.of_each(rows);
    if (std::ranges::equal(statuses, sent, is_same)) {
      wakeups_.wait_for_status(call.lock, timing_.lease);
    } else {
      v1::WatchJobResponse whole;
      *whole.mutable_status() = statuses_.of_scan(call.job, statuses);
      require_revision(whole.status(), call.revision);
      seen.resize(rows.size());
      sent.resize(rows.size());
      for (std::size_t i = 0; i < rows.size(); ++i) require_events(statuses[i], seen[i]);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (!is_same(sent[i], statuses[i]) && !send_row(call, rows[i], i, statuses[i], seen[i])) return;
      }
      sent = statuses;
      if (!call.send(whole) || has_ended(whole.status())) return;
    }
    // The pause grows with the rows, so that the watcher of a long scan holds the mutex for a small part of the time.
    unlocked(call.lock, [&] { std::this_thread::sleep_for(std::chrono::milliseconds(rows.size())); });
  }
}

bool Watchers::send_row(const Call& call, JobNumber job, std::size_t row, const v1::JobStatus& status,
                        std::uint64_t& seen) {
  for (bool is_last = false; !is_last;) {
    v1::WatchJobResponse reply = store_.events_after(job, seen);
    reply.set_row(row);
    if (!reply.events().empty()) seen = reply.events().rbegin()->number();
    is_last = reply.events().empty() || seen >= status.last_event();
    if (is_last) *reply.mutable_row_status() = status;
    if (!call.send(reply)) return false;
  }
  return true;
}

}  // namespace quarry::server
