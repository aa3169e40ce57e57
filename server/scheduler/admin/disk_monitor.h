#pragma once

#include <optional>
#include <string>
#include <utility>

#include "server/scheduler/state/timing.h"
#include "server/scheduler/state/wakeups.h"
#include "server/store/reserve.h"
#include "server/store/store.h"

namespace quarry::server {

/// Keeps space in reserve on the disk of the state, and remembers whether that disk was full a moment ago.
class DiskMonitor {
 public:
  DiskMonitor(Store& store, Reserve& reserve, Wakeups& wakeups, Timing timing, Clock clock)
      : store_(store), reserve_(reserve), wakeups_(wakeups), timing_(timing), clock_(std::move(clock)) {}

  /// Reserves enough space to delete jobs, revoke tokens and take one snapshot.
  void keep_reserve();
  /// Records that a call has failed with DiskFull.
  void note_full();

  [[nodiscard]] bool is_full() const;
  /// A warning for users while the disk is full, and otherwise empty.
  [[nodiscard]] std::string warning() const;

 private:
  Store& store_;
  Reserve& reserve_;
  Wakeups& wakeups_;
  const Timing timing_;
  const Clock clock_;

  std::optional<Time> last_full_;
};

}  // namespace quarry::server
