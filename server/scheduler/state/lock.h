#pragma once

#include <mutex>

namespace quarry::server {

/// A lock on the coordinator's mutex. A function that takes a Lock& may release it for a while, and returns or throws
/// with it held.
using Lock = std::unique_lock<std::mutex>;

/// Returns the result of `work`, which runs with the lock released.
template <class Work>
auto unlocked(Lock& lock, const Work& work) {
  struct Relock {
    std::mutex& mutex;
    ~Relock() { mutex.lock(); }
  };
  lock.mutex()->unlock();
  const Relock relock{*lock.mutex()};
  return work();
}

}  // namespace quarry::server
