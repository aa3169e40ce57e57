// A job's progress, on standard error.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "common/job/pace.h"

namespace quarry::client {

/// Draws bars on a terminal, and clears them at the end. Elsewhere it writes a line now and then.
class Progress {
 public:
  Progress();
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void update(const v1::JobStatus& status);
  /// Prints a lasting message above the bars.
  void note(const std::string& message);
  /// Like note(), but skips a message that is empty or has been printed before.
  void warn(const std::string& warning);

 private:
  void show_until(const std::stop_token& stop);
  void draw_bars();
  void write_line() const;
  [[nodiscard]] std::string outlook() const;
  [[nodiscard]] double now() const;

  const bool on_terminal_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::optional<v1::JobStatus> status_;
  std::set<std::string> warnings_;
  JobPace pace_;
  std::jthread painter_;
};

}  // namespace quarry::client
