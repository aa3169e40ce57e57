#include "server/scheduler/admin/snapshots.h"

#include <boost/scope_exit.hpp>

#include <utility>

namespace quarry::server {

v1::SnapshotResponse Snapshots::take(Lock& lock) {
  const std::filesystem::path copy = blobs_.scratch_file();
  const std::filesystem::path list = blobs_.scratch_file();
  const auto remove_both = [&] {
    std::filesystem::remove(copy);
    std::filesystem::remove(list);
  };
  BOOST_SCOPE_EXIT_ALL(&) { remove_both(); };
  blobs_.reserve().lend_to([&] {
    remove_both();
    if (blobs_.reserve().is_lent()) {
      for (const std::string& earlier : std::exchange(copies_, {})) blobs_.discard(earlier);
    }
    store_.copy_to(copy);
    pin_and_list_blobs(list);
  });
  // No heartbeat could get the mutex during the copy.
  leases_.excuse_silence();

  v1::SnapshotResponse response;
  unlocked(lock, [&] {
    response.set_database(blobs_.adopt(copy));
    response.set_blob_list(blobs_.adopt(list));
  });
  std::erase(copies_, response.database());
  copies_.push_back(response.database());
  // A backup downloads its copy first, so more than one is needed only if backups start together.
  constexpr std::size_t kCopiesKept = 3;
  for (; copies_.size() > kCopiesKept; copies_.pop_front()) blobs_.discard(copies_.front());
  return response;
}

void Snapshots::pin_and_list_blobs(const std::filesystem::path& list) {
  std::string lines;
  for (const std::string& blob : store_.referenced_blobs()) {
    if (Collections::is_theirs(blob)) continue;
    blobs_.pin(blob);
    lines += blob + "\n";
  }
  BlobStore::write_scratch_file(list, lines);
}

}  // namespace quarry::server
