#pragma once

#include "server/clock.h"

namespace quarry::server {

/// The scheduler's time limits.
struct Timing {
  static constexpr int kLeasesInStall = 30;
  static constexpr int kLeasesInTurn = 10;

  /// A pool that sends no heartbeat for this long loses its lease.
  Seconds lease{60};
  /// The longest time for which AcquireTask waits for a task.
  Seconds acquire{10};

  /// A pool whose heartbeats report no progress for this long loses its lease.
  [[nodiscard]] Seconds stall() const { return kLeasesInStall * lease; }
  /// A chain's time slice. After it, the chain yields its pool to an owner with a smaller share.
  [[nodiscard]] Seconds turn() const { return kLeasesInTurn * lease; }
};

}  // namespace quarry::server
