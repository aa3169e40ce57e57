#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>

namespace quarry::formats {

/// A file is damaged, unreadable or not what the job says. The message names the file and the reason.
class BadFile : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The bytes of a file, wherever it lies. A read may be a network call, so readers make few and large ones.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  [[nodiscard]] virtual std::uint64_t size() const = 0;
  /// The range lies within the file.
  virtual void read(std::uint64_t offset, std::span<std::byte> bytes) = 0;
  /// Returns the path if the bytes are a local file. That saves a copy for a library that reads only files.
  [[nodiscard]] virtual std::optional<std::filesystem::path> local_path() const { return std::nullopt; }
};

/// Takes a file's bytes, front to back.
using ByteSink = std::function<void(std::span<const std::byte>)>;

}  // namespace quarry::formats
