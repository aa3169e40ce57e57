#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "proto/rpc/sha256.h"
#include "server/clock.h"
#include "server/store/pending_file.h"

namespace quarry::server {

/// A folder of read-only files, each named by its SHA-256. Thread-safe. Throws Refusal.
///
/// Two chains can reach the same bytes, so one may drop a blob that the other has just sent. Each upload therefore
/// protects its blob until a commit or a submission claims it, or for a day.
class BlobStore {
 public:
  class Upload {
   public:
    explicit Upload(BlobStore& store);
    void write(std::string_view bytes);
    /// The blob's size, once it is on disk.
    std::uint64_t finish(const std::string& name);

   private:
    BlobStore& store_;
    PendingFile file_;
    Sha256 hash_;
    std::uint64_t size_ = 0;
  };

  /// Removes what broken uploads left, so only the folder's one owner may open it.
  BlobStore(std::filesystem::path folder, Clock clock);

  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] std::uint64_t size(const std::string& name) const;
  /// Hands a range to `send` in chunks, until that returns false. A size of 0 reads to the end.
  void read(const std::string& name, std::uint64_t offset, std::uint64_t size,
            const std::function<bool(std::string_view)>& send) const;

  void claim(const std::string& name);
  /// False, and the blob stays, while an upload of it is unclaimed.
  bool remove(const std::string& name);
  void forget_old_uploads();

 private:
  struct Unclaimed {
    int uploads = 0;
    Time latest;
  };

  [[nodiscard]] std::filesystem::path path_of(const std::string& name) const;

  std::filesystem::path folder_;
  std::filesystem::path partial_;
  Clock clock_;
  std::mutex mutex_;
  std::map<std::string, Unclaimed> unclaimed_;
};

}  // namespace quarry::server
