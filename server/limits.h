#pragma once

#include <cstdint>

namespace quarry::server {

struct Limits {
  /// The rate at which one reader's or user's token may call the Jobs service. Twenty seconds' worth may come at once.
  std::int64_t calls_per_second = 100;
  /// The most jobs of one user that may have queued tasks.
  std::int64_t queued_jobs = 10'000;
  /// The most calls of WatchJob at one time, over all tokens.
  std::int64_t watchers = 1000;
  std::int64_t blob_bytes = 1'000'000'000'000;
};

}  // namespace quarry::server
