#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <span>

namespace quarry::client {

/// A file that appears whole or not at all: it is written aside, synced and renamed. Throws std::system_error.
class WholeFile {
 public:
  enum class Unfinished { kRemoved, kKept };

  /// One that is kept goes on at the end of what an earlier one has left aside.
  explicit WholeFile(std::filesystem::path path, Unfinished unfinished = Unfinished::kRemoved);
  ~WholeFile();
  WholeFile(const WholeFile&) = delete;
  WholeFile& operator=(const WholeFile&) = delete;

  void write(std::span<const std::byte> bytes);
  /// For a library that writes by name, in place of write(). It must keep the file that is there.
  [[nodiscard]] const std::filesystem::path& aside() const { return aside_; }
  void commit();

 private:
  void require(bool success) const;

  std::filesystem::path path_;
  std::filesystem::path aside_;
  bool is_kept_;
  std::FILE* file_;
};

}  // namespace quarry::client
