// The SHA-256 of files that are too large to be read at every start.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "common/system/descriptor.h"

namespace quarry {

/// Returns the file's size, mtime, inode and ctime as text, or an empty text if there is no such file. It changes
/// whenever the file does, because a ctime cannot be set.
std::string stamp_of(const std::filesystem::path& file);
std::string stamp_of(const Descriptor& file);

/// The files that have been read and found sound, by their stamps.
class FileDigests {
 public:
  static constexpr const char* kName = ".digests";

  struct Entry {
    std::string digest;
    /// This applies only to gauge files.
    bool has_open_boundaries = false;
  };

  /// Keeps the digests in memory only.
  FileDigests() = default;
  /// Keeps the digests in a file in that folder.
  explicit FileDigests(const std::filesystem::path& folder);

  [[nodiscard]] std::optional<Entry> find(const std::string& stamp) const;
  /// Take the stamp before reading the file. If the entry cannot be written, the file is read again next time.
  void add(const std::string& stamp, const Entry& entry);

 private:
  std::filesystem::path file_;
  std::map<std::string, Entry> entries_;
};

}  // namespace quarry
