#include "server/web/job_list_cache.h"

#include <thread>

namespace quarry::server::web {

std::shared_ptr<const std::vector<v1::JobStatus>> JobListCache::jobs() {
  // A list stays fresh for nine times as long as it took to read, so reading takes at most a tenth of the time.
  constexpr int kRestsForEachReading = 9;
  const std::lock_guard lock(mutex_);
  const Time began = Time::clock::now();
  if (jobs_ && began < fresh_until_) return jobs_;

  std::vector<v1::JobStatus> jobs;
  for (std::string token;;) {
    v1::ListJobsResponse page = coordinator_.list_jobs(token);
    std::ranges::move(*page.mutable_jobs(), std::back_inserter(jobs));
    token = page.next_page_token();
    if (token.empty()) break;
    // The mutex is not fair, so without a pause no waiting call would get it between pages.
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  jobs_ = std::make_shared<const std::vector<v1::JobStatus>>(std::move(jobs));
  const Time now = Time::clock::now();
  fresh_until_ = now + kRestsForEachReading * (now - began);
  return jobs_;
}

}  // namespace quarry::server::web
