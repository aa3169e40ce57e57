// Files and folders that survive a power cut. Every fault throws std::system_error.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>
#include <system_error>

#include "common/system/descriptor.h"

namespace quarry {

/// A file that appears whole or not at all: it is written under a temporary name, synced and renamed.
class AtomicFile {
 public:
  struct Options {
    /// The umask applies.
    std::filesystem::perms permissions = static_cast<std::filesystem::perms>(0666);
    /// Appends to the temporary file of an earlier attempt, and keeps it if this attempt fails too.
    bool resumable = false;
    /// By default .NAME.part beside the file. Globs skip that name, and the next attempt replaces what a killed one
    /// left.
    std::filesystem::path temporary{};
  };

  explicit AtomicFile(const std::filesystem::path& path) : AtomicFile(path, Options()) {}
  /// `path` may be empty if there is a temporary name, and commit_as() gives the final one.
  AtomicFile(std::filesystem::path path, Options options);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  /// A library may open and write this path in place of write(). It must not replace the file with another.
  [[nodiscard]] const std::filesystem::path& temporary() const { return options_.temporary; }

  /// Returns once the bytes and the final name are on disk.
  void commit() { commit_as(path_); }
  void commit_as(const std::filesystem::path& path);

 private:
  std::filesystem::path path_;
  Options options_;
  Descriptor file_;
};

/// Renames a file whose bytes are on disk, and returns once the new name is too.
void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to);
/// Makes a folder and its parents, and returns once they are on disk.
void make_folder(const std::filesystem::path& folder);

/// A quota or a limit on the size of files counts as a full disk.
bool is_disk_full(const std::system_error& error);

}  // namespace quarry
