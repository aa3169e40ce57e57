#pragma once

#include <algorithm>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "server/refusal.h"
#include "server/scheduler/coordinator.h"

namespace quarry::server::web {

/// Keeps the views of jobs' results that were asked for last, and gives each only the results that it has not seen.
/// A View is made from a View::Key, and has add(ConfigurationResult). Thread-safe.
template <class View>
class Followers {
 public:
  using Key = typename View::Key;

  /// The newest view is kept even if it alone has more than `most_results`.
  Followers(Coordinator& coordinator, std::size_t most_views, std::uint64_t most_results)
      : coordinator_(coordinator), most_views_(most_views), most_results_(most_results) {}

  /// Returns look(view, results), where `results` is the last event that the view has seen. A long chain takes several
  /// calls to catch up with, so that none holds a thread for long.
  template <class Look>
  auto with(const v1::JobStatus& job, const Key& key, const Look& look) {
    constexpr std::chrono::milliseconds kPatience{250};
    const Time deadline = Time::clock::now() + kPatience;
    const std::shared_ptr<Follower> follower = follower_of(job, key);
    const std::lock_guard lock(follower->mutex);
    v1::ConfigurationResult result;
    while (follower->seen < job.last_event() && Time::clock::now() < deadline) {
      for (const auto& [event, bytes] : coordinator_.raw_results_after(job.id(), follower->seen)) {
        if (!result.ParseFromString(bytes)) throw Refusal(Code::kDataLoss, "a stored result is damaged");
        if (!result.is_incomplete()) follower->view.add(result);
        follower->seen = event;
      }
    }
    return look(follower->view, follower->seen.load());
  }

 private:
  struct Follower {
    Follower(const v1::JobStatus& job, const Key& wanted)
        : id(job.id()), submitted(job.submitted()), revision(job.revision()), key(wanted), view(wanted) {}

    std::string id;
    /// The id of a deleted job may be given again.
    std::int64_t submitted;
    std::uint64_t revision;
    Key key;
    std::mutex mutex;
    View view;
    std::atomic<std::uint64_t> seen = 0;
  };

  std::shared_ptr<Follower> follower_of(const v1::JobStatus& job, const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(followers_, [&](const auto& follower) {
      return follower->id == job.id() && follower->submitted == job.submitted() &&
             follower->revision == job.revision() && follower->key == key;
    });
    if (found == followers_.end()) {
      followers_.push_front(std::make_shared<Follower>(job, key));
    } else {
      followers_.splice(followers_.begin(), followers_, found);
    }
    std::uint64_t results = 0;
    for (const auto& follower : followers_) results += follower->seen;
    while (followers_.size() > most_views_ || (followers_.size() > 1 && results > most_results_)) {
      results -= std::min(results, followers_.back()->seen.load());
      followers_.pop_back();
    }
    return followers_.front();
  }

  Coordinator& coordinator_;
  std::size_t most_views_;
  std::uint64_t most_results_;
  std::mutex mutex_;
  /// The one that was used last comes first.
  std::list<std::shared_ptr<Follower>> followers_;
};

}  // namespace quarry::server::web
