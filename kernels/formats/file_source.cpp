#include "kernels/formats/file_source.h"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

namespace quarry::formats {

FileSource::FileSource(const std::filesystem::path& path) : path_(path) {
  const auto refuse = [&](const std::string& reason) { throw BadFile(fmt::format("{}: {}", path.string(), reason)); };
  // The type is tested first, because opening a FIFO would wait for a writer.
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) refuse(error.message());
  if (is_directory(status)) refuse("is a directory, not a file");
  if (!is_regular_file(status)) refuse("is not a regular file; save its content to one");
  size_ = std::filesystem::file_size(path, error);
  if (error) refuse(error.message());
  stream_.open(path, std::ios::binary);
  if (!stream_) refuse(std::generic_category().message(errno));
}

void FileSource::read(std::uint64_t offset, std::span<std::byte> bytes) {
  stream_.seekg(static_cast<std::streamoff>(offset));
  stream_.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  if (stream_) return;
  throw BadFile(fmt::format("{}: cannot read {} bytes from byte {}; the file has shrunk, or its disk has failed",
                            path_.string(), bytes.size(), offset));
}

}  // namespace quarry::formats
