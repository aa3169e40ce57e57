#pragma once

#include <atomic>
#include <cstddef>
#include <span>

namespace quarry {

/// Owns a file descriptor, or -1. Any thread may close it.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor() { reset(); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int get() const { return number_; }
  int release() { return number_.exchange(-1); }
  void reset(int number = -1);

  /// Returns false only if another process holds the lock, since some shared mounts have no locks at all.
  [[nodiscard]] bool try_lock() const;
  /// Returns false, with errno set, if not all bytes could be written.
  [[nodiscard]] bool write_all(std::span<const std::byte> bytes) const;
  /// Returns false if the input ends or fails before `bytes` is full.
  [[nodiscard]] bool read_all(std::span<std::byte> bytes) const;

 private:
  std::atomic<int> number_;
};

/// Both ends close on exec. The constructor throws std::system_error.
struct Pipe {
  Pipe();

  Descriptor read_end;
  Descriptor write_end;
};

}  // namespace quarry
