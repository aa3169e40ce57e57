#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "common/rpc/file_digests.h"
#include "common/rpc/sha256.h"
#include "common/system/atomic_file.h"
#include "server/clock.h"
#include "server/store/collections.h"
#include "server/store/reserve.h"

namespace quarry::server {

/// A folder of read-only files, each named by its SHA-256. Thread-safe. Throws Refusal.
///
/// A local run puts links to its input files there, and their FileDigests.
///
/// Two chains can reach the same bytes, so one may drop a blob that the other has just sent. Each upload therefore
/// protects its blob until a commit or a submission claims it, or for a day.
class BlobStore {
 public:
  class Upload {
   public:
    explicit Upload(BlobStore& store);
    /// Resumes an upload of this blob that has left `offset` bytes. If it breaks too, its bytes are kept for the next.
    Upload(BlobStore& store, const std::string& name, std::uint64_t offset);
    void write(std::string_view bytes);
    /// The blob's size, once it is on disk.
    std::uint64_t finish(const std::string& name);

   private:
    BlobStore& store_;
    /// While it is held, no other upload may write the same temporary file.
    std::shared_ptr<void> turn_;
    AtomicFile file_;
    Sha256 hash_;
    std::uint64_t size_ = 0;
  };

  struct Freed {
    std::uint64_t files = 0, bytes = 0;
  };

  /// Removes the broken uploads that cannot resume, so only one process may open a folder.
  BlobStore(std::filesystem::path folder, Clock clock, Collections collections = {});

  [[nodiscard]] const Collections& collections() const { return collections_; }
  Reserve& reserve() { return reserve_; }
  /// Returns a new path for a file that is to become a blob. adopt() makes it one, and returns its name.
  [[nodiscard]] std::filesystem::path scratch_file() const { return partial_ / random_hex(16); }
  static void write_scratch_file(const std::filesystem::path& file, std::string_view bytes);
  std::string adopt(const std::filesystem::path& file);

  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] std::uint64_t size(const std::string& name) const;
  /// The number of bytes that a broken upload of this blob has left.
  [[nodiscard]] std::uint64_t bytes_left_of(const std::string& name) const;
  /// Checks the blob against its name. A damaged one is set aside, so that a good copy can be sent.
  void verify(const std::string& name) const;
  /// Hands a range to `send` in chunks, until that returns false. A size of 0 reads to the end.
  void read(const std::string& name, std::uint64_t offset, std::uint64_t size,
            const std::function<bool(std::string_view)>& send) const;

  void claim(const std::string& name);
  /// Returns false, and keeps the blob, if it is pinned or an upload of it is unclaimed.
  bool remove(const std::string& name);
  /// Ends the protection of pins and uploads: by default those of more than a day ago.
  void forget_old_uploads(std::optional<Time> before = {});
  void forget_pins();
  /// Protects the blob from remove() for a day.
  void pin(const std::string& name);
  /// Removes the blob even if it is pinned.
  void discard(const std::string& name);

  /// Lists the blobs, without the files of collections.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool is_recent(const std::string& name) const;
  /// Removes damaged blobs, and broken uploads that have rested for a day.
  Freed remove_leftovers(bool even_recent = false);

 private:
  struct Unclaimed {
    int uploads = 0;
    Time latest;
  };

  [[nodiscard]] std::filesystem::path path_of(const std::string& name) const;
  [[nodiscard]] std::optional<std::filesystem::path> find(const std::string& name) const;
  std::shared_ptr<void> take_turn(const std::string& name);

  std::filesystem::path folder_;
  std::filesystem::path partial_, resumable_, damaged_;
  Collections collections_;
  FileDigests linked_;
  Reserve reserve_;
  Clock clock_;
  std::mutex mutex_;
  std::map<std::string, Unclaimed> unclaimed_;
  std::map<std::string, Time> pinned_;
  std::set<std::string> resuming_;
};

}  // namespace quarry::server
