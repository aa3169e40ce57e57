#pragma once

#include <set>
#include <string>
#include <utility>

#include "server/scheduler/state/lease_table.h"
#include "server/store/blob_store.h"

namespace quarry::server {

/// Deletes the blobs that the state no longer refers to. It syncs the store before it deletes any, so that after a
/// power cut the state cannot refer to a blob that is gone.
class GarbageCollector {
 public:
  GarbageCollector(Store& store, BlobStore& blobs, const LeaseTable& leases, Clock clock)
      : store_(store), blobs_(blobs), leases_(leases), clock_(std::move(clock)) {}

  /// Marks a blob that a task has stopped using, such as an old checkpoint. An empty name is ignored.
  void retire(const std::string& blob);
  /// Deletes the retired blobs that nothing else refers to. One that an upload still protects waits for a later call.
  void delete_retired();
  /// Ends the protection of uploads that are a day old, and deletes the retired blobs. Call it periodically.
  void sweep();

  /// Looks at every blob, and releases the lock between them.
  v1::CollectGarbageResponse collect_all(bool is_disk_full, Lock& lock);

 private:
  /// Ends the day's protection of pins, and of uploads that no pool can still commit.
  void end_protection_early();
  [[nodiscard]] bool has_unknown_uploads() const;

  Store& store_;
  BlobStore& blobs_;
  const LeaseTable& leases_;
  const Clock clock_;

  std::set<std::string> retired_;
};

}  // namespace quarry::server
