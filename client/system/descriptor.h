#pragma once

#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

namespace quarry::client {

/// Owns a file descriptor, or -1. Any thread may close it.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor() { reset(); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int get() const { return number_; }

  void reset(int number = -1) {
    if (const int old = number_.exchange(number); old >= 0) ::close(old);
  }

  /// False only if another holds the lock; some shared mounts have no locks at all.
  [[nodiscard]] bool try_lock() const { return ::flock(number_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

 private:
  std::atomic<int> number_;
};

}  // namespace quarry::client
