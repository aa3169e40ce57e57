#pragma once

#include <stdexcept>
#include <stop_token>
#include <thread>

namespace quarry::client {

/// The command stopped in good order before its end. The message says how to go on.
class Interrupted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Turns SIGINT and SIGTERM into a stop request, whose callbacks run on an ordinary thread. Later signals do
/// nothing, since batch systems and `timeout` send several. A process has one of these.
class Interrupt {
 public:
  Interrupt();
  ~Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;

  /// Requests the stop after this time, even if no signal has come.
  static void come_after(double seconds);

  static bool has_come();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::thread listener_;
};

inline constexpr const char* kInterrupted = "interrupted; run the same command again to go on";

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Interrupted(kInterrupted);
}

}  // namespace quarry::client
