#pragma once

#include <filesystem>
#include <fstream>

#include "kernels/formats/byte_source.h"

namespace quarry::formats {

/// A regular file on this machine.
class FileSource : public ByteSource {
 public:
  /// Throws BadFile if it is missing or unreadable, or is a directory, a FIFO or a device.
  explicit FileSource(const std::filesystem::path& path);

  [[nodiscard]] std::uint64_t size() const override { return size_; }
  /// Throws BadFile if the file has shrunk, or its disk fails.
  void read(std::uint64_t offset, std::span<std::byte> bytes) override;
  [[nodiscard]] std::optional<std::filesystem::path> local_path() const override { return path_; }

 private:
  std::filesystem::path path_;
  std::ifstream stream_;
  std::uint64_t size_ = 0;
};

}  // namespace quarry::formats
