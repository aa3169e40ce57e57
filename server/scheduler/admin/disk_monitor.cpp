#include "server/scheduler/admin/disk_monitor.h"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace quarry::server {

void DiskMonitor::keep_reserve() {
  constexpr std::uint64_t kLeastBytes = 16 << 20;
  // The space is for a copy of the database, and for a write-ahead log that may come to hold all its pages.
  if (!reserve_.keep(kLeastBytes + 2 * store_.bytes())) last_full_ = clock_();
}

void DiskMonitor::note_full() {
  if (!is_full()) spdlog::error("the disk of the state is full");
  last_full_ = clock_();
  wakeups_.notify_watchers();
}

bool DiskMonitor::is_full() const {
  // A disk that stays full is noticed again within this time: workers retry several times a second, and keep_reserve()
  // runs ten times in a lease.
  const Seconds memory = std::max(Seconds(2), timing_.lease / 5);
  return last_full_ && clock_() - *last_full_ <= memory;
}

std::string DiskMonitor::warning() const {
  return is_full() ? "the coordinator's disk is full, and work waits until there is room" : "";
}

}  // namespace quarry::server
