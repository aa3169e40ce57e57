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

/// An LRU cache of views of jobs' results. A view is kept up to date by adding only the results that it has not seen.
/// A View is made from a View::Key, and has add(ConfigurationResult). Thread-safe.
template <class View>
class ViewCache {
 public:
  using Key = typename View::Key;

  /// The newest view is kept even if it alone has more than `most_results`.
  ViewCache(Coordinator& coordinator, std::size_t most_views, std::uint64_t most_results)
      : coordinator_(coordinator), most_views_(most_views), most_results_(most_results) {}

  /// Returns look(view, results), where `results` is the last event that the view has seen. A long chain takes several
  /// calls to catch up with, so that none holds a thread for long.
  template <class Look>
  auto with(const v1::JobStatus& job, const Key& key, const Look& look) {
    constexpr std::chrono::milliseconds kPatience{250};
    const Time deadline = Time::clock::now() + kPatience;
    const std::shared_ptr<Entry> entry = entry_of(job, key);
    const std::lock_guard lock(entry->mutex);
    v1::ConfigurationResult result;
    while (entry->seen < job.last_event() && Time::clock::now() < deadline) {
      for (const auto& [event, bytes] : coordinator_.raw_results_after(job.id(), entry->seen)) {
        if (!result.ParseFromString(bytes)) throw Refusal(Code::kDataLoss, "a stored result is damaged");
        if (!result.is_incomplete()) entry->view.add(result);
        entry->seen = event;
      }
    }
    return look(entry->view, entry->seen.load());
  }

 private:
  struct Entry {
    Entry(const v1::JobStatus& job, const Key& wanted)
        : id(job.id()), submitted(job.submitted()), revision(job.revision()), key(wanted), view(wanted) {}

    std::string id;
    /// This tells the job from a deleted one that had the same id.
    std::int64_t submitted;
    std::uint64_t revision;
    Key key;
    std::mutex mutex;
    View view;
    std::atomic<std::uint64_t> seen = 0;
  };

  std::shared_ptr<Entry> entry_of(const v1::JobStatus& job, const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(entries_, [&](const auto& entry) {
      return entry->id == job.id() && entry->submitted == job.submitted() && entry->revision == job.revision() &&
             entry->key == key;
    });
    if (found == entries_.end()) {
      entries_.push_front(std::make_shared<Entry>(job, key));
    } else {
      entries_.splice(entries_.begin(), entries_, found);
    }
    std::uint64_t results = 0;
    for (const auto& entry : entries_) results += entry->seen;
    while (entries_.size() > most_views_ || (entries_.size() > 1 && results > most_results_)) {
      results -= std::min(results, entries_.back()->seen.load());
      entries_.pop_back();
    }
    return entries_.front();
  }

  Coordinator& coordinator_;
  std::size_t most_views_;
  std::uint64_t most_results_;
  std::mutex mutex_;
  /// The one that was used last comes first.
  std::list<std::shared_ptr<Entry>> entries_;
};

}  // namespace quarry::server::web
