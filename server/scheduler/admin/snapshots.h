#pragma once

#include <deque>
#include <filesystem>
#include <string>

#include "server/scheduler/state/lease_table.h"
#include "server/store/blob_store.h"

namespace quarry::server {

/// Copies of the database, which a backup downloads as blobs. Only the latest few are kept.
class Snapshots {
 public:
  Snapshots(Store& store, BlobStore& blobs, LeaseTable& leases) : store_(store), blobs_(blobs), leases_(leases) {}

  /// Copies the database, and pins the blobs that it refers to. It releases the lock while it hashes the copy.
  v1::SnapshotResponse take(Lock& lock);

 private:
  void pin_and_list_blobs(const std::filesystem::path& list);

  Store& store_;
  BlobStore& blobs_;
  LeaseTable& leases_;

  /// The blobs of the copies that backups may still be reading, oldest first.
  std::deque<std::string> copies_;
};

}  // namespace quarry::server
