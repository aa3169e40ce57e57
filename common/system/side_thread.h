// Work that runs beside its caller.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <future>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace quarry {

/// Runs one piece of work at a time. It is always the same thread, since HDF5 keeps its settings for each thread.
/// The destructor waits for the work and drops its exception, so declare it after all that the work uses.
class SideThread {
 public:
  SideThread();
  ~SideThread();
  SideThread(const SideThread&) = delete;
  SideThread& operator=(const SideThread&) = delete;

  /// Calls wait() first.
  void start(std::function<void()> work);
  /// Returns once the work has ended, and throws what it threw.
  void wait();

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable alarm_;
  std::packaged_task<void()> next_;
  bool is_ending_ = false;
  std::future<void> outcome_;
  std::thread thread_;
};

/// Hands copies of a stream's pieces to consumers, each on a thread of its own, while the caller makes the next piece.
template <class Item>
class Conveyor {
 public:
  /// `offset` counts items.
  using Consumer = std::function<void(std::uint64_t offset, std::span<const Item> piece)>;

  explicit Conveyor(std::vector<Consumer> consumers) : consumers_(std::move(consumers)), threads_(consumers_.size()) {}

  /// Throws what a consumer threw on the piece before.
  void give(std::uint64_t offset, std::span<const Item> piece) {
    if (consumers_.empty()) return;
    spare_.assign(piece.begin(), piece.end());
    give_by_swap(offset, spare_);
  }
  /// Gives the piece that follows the last.
  void give(std::span<const Item> piece) { give(end_, piece); }

  /// Gives a piece without copying it. The vector gets the memory and the contents of an earlier one.
  void give_by_swap(std::uint64_t offset, std::vector<Item>& piece) {
    wait();
    held_.swap(piece);
    end_ = offset + held_.size();
    for (std::size_t i = 0; i < threads_.size(); ++i)
      threads_[i].start([this, i, offset] { consumers_[i](offset, held_); });
  }

  /// Returns once every piece is consumed, and throws what a consumer threw.
  void wait() {
    for (SideThread& thread : threads_) thread.wait();
  }

 private:
  std::vector<Consumer> consumers_;
  std::vector<Item> held_, spare_;
  std::uint64_t end_ = 0;
  std::vector<SideThread> threads_;
};

}  // namespace quarry
