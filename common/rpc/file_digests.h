// The SHA-256 of files that are too large to be read at every start.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace quarry {

/// A text that changes whenever the file does, as nobody can set a ctime: its size, mtime, inode and ctime. It is empty
/// if there is no such file.
std::string stamp_of(const std::filesystem::path& file);

/// The files that have been read and found sound, by their stamps.
class FileDigests {
 public:
  static constexpr const char* kName = ".digests";

  struct Entry {
    std::string digest;
    /// Of a gauge file.
    bool has_open_boundaries = false;
  };

  /// It lasts as long as this object.
  FileDigests() = default;
  /// It is kept in a file of that folder.
  explicit FileDigests(const std::filesystem::path& folder);

  [[nodiscard]] std::optional<Entry> find(const std::string& stamp) const;
  /// The stamp is from before the file was read. If the entry cannot be written, the file is read again next time.
  void add(const std::string& stamp, const Entry& entry);

 private:
  std::filesystem::path file_;
  std::map<std::string, Entry> entries_;
};

}  // namespace quarry
