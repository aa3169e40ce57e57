#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "kernels/formats/byte_source.h"

namespace quarry::formats {

/// A file for data too large for memory. It has no name, so even a killed process leaves nothing.
/// Faults throw std::system_error.
class ScratchFile {
 public:
  /// In TMPDIR if `folder` is empty. `on_created` gets the path for the moment in which there is one.
  explicit ScratchFile(const std::filesystem::path& folder,
                       const std::function<void(ScratchFile&, const std::string& path)>& on_created = {});
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  void seek(std::uint64_t offset);
  void write(std::span<const std::byte> bytes);
  /// All of it, from the start.
  void send_to(const ByteSink& sink);

 private:
  void require(bool success) const;

  std::filesystem::path folder_;
  int descriptor_ = -1;
};

}  // namespace quarry::formats
