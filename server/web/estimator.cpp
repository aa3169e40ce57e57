#include "server/web/estimator.h"

#include <atomic>
#include <thread>

namespace quarry::server::web {
namespace {

constexpr int kMostEstimatingThreads = 2;
/// A series of at most this length, gaps included, takes only milliseconds even with the widest window.
constexpr std::size_t kShortSeries = 5000;

std::atomic<int> estimating_threads = 0;

}  // namespace

CountedEstimate Estimator::latest(std::size_t count, const std::function<std::vector<Replica>()>& replicas) {
  collect(std::chrono::milliseconds(0));
  if (count != last_.counted.count && !pending_.valid() && Time::clock::now() >= last_.rest_until) {
    begin(count, replicas());
    collect(std::chrono::milliseconds(100));
  }
  return last_.counted;
}

void Estimator::begin(std::size_t count, std::vector<Replica> replicas) {
  std::size_t places = 0;
  for (const Replica& replica : replicas) places += replica.size();
  if (places <= kShortSeries) {
    last_.counted = {gamma_method(replicas), count};
    return;
  }

  const std::shared_ptr<void> slot(nullptr, [](void* /*nothing*/) { --estimating_threads; });
  if (++estimating_threads > kMostEstimatingThreads) return;
  std::packaged_task<Outcome()> task([count, replicas = std::move(replicas)] {
    constexpr int kRestsForEachEstimate = 4;
    const Time began = Time::clock::now();
    const Estimate estimate = gamma_method(replicas);
    const Time now = Time::clock::now();
    return Outcome{{estimate, count}, now + kRestsForEachEstimate * (now - began)};
  });
  pending_ = task.get_future();
  // The thread owns all that it uses, so neither a request nor the server's exit need wait for it.
  std::thread([slot, task = std::move(task)]() mutable { task(); }).detach();
}

void Estimator::collect(std::chrono::milliseconds patience) {
  if (pending_.valid() && pending_.wait_for(patience) == std::future_status::ready) last_ = pending_.get();
}

}  // namespace quarry::server::web
