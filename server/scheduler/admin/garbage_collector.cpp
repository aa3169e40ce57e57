#include "server/scheduler/admin/garbage_collector.h"

#include <algorithm>

namespace quarry::server {

void GarbageCollector::retire(const std::string& blob) {
  if (!blob.empty()) retired_.insert(blob);
}

void GarbageCollector::delete_retired() {
  if (retired_.empty() || has_unknown_uploads()) return;
  store_.sync();
  std::erase_if(retired_, [&](const std::string& blob) { return store_.refers_to(blob) || blobs_.remove(blob); });
}

void GarbageCollector::sweep() {
  blobs_.forget_old_uploads();
  delete_retired();
}

v1::CollectGarbageResponse GarbageCollector::collect_all(bool is_disk_full, Lock& lock) {
  if (is_disk_full) end_protection_early();
  BlobStore::Freed freed = unlocked(lock, [&] { return blobs_.remove_leftovers(is_disk_full); });
  for (const std::string& blob : unlocked(lock, [&] { return blobs_.names(); })) {
    // There may be very many blobs, so other calls get a chance at the mutex before each.
    unlocked(lock, [] {});
    if (store_.refers_to(blob) || !blobs_.has(blob) || (has_unknown_uploads() && blobs_.is_recent(blob))) continue;
    store_.sync();
    const std::uint64_t bytes = blobs_.size(blob);
    if (blobs_.remove(blob)) freed = {freed.files + 1, freed.bytes + bytes};
  }
  v1::CollectGarbageResponse response;
  response.set_files(freed.files);
  response.set_bytes(freed.bytes);
  return response;
}

void GarbageCollector::end_protection_early() {
  // A pool can still commit only what it has uploaded since its last commit.
  Time oldest = clock_();
  for (const auto& [task, lease] : leases_.all()) oldest = std::min(oldest, lease.last_commit);
  blobs_.forget_old_uploads(oldest);
  blobs_.forget_pins();
}

bool GarbageCollector::has_unknown_uploads() const {
  return std::ranges::any_of(leases_.all(), [](const auto& entry) { return entry.second.may_have_unknown_uploads; });
}

}  // namespace quarry::server
