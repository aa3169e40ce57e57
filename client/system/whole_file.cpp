#include "client/system/whole_file.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace quarry::client {

// The name aside is hidden from globs, and fixed, so the next attempt replaces what a killed one left.
WholeFile::WholeFile(std::filesystem::path path, Unfinished unfinished)
    : path_(std::move(path)),
      aside_(path_.parent_path() / ("." + path_.filename().string() + ".part")),
      is_kept_(unfinished == Unfinished::kKept),
      file_(std::fopen(aside_.c_str(), is_kept_ ? "ae" : "we")) {
  require(file_ != nullptr);
}

WholeFile::~WholeFile() {
  std::fclose(file_);
  if (!is_kept_) ::unlink(aside_.c_str());
}

void WholeFile::write(std::span<const std::byte> bytes) {
  require(std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
}

void WholeFile::commit() {
  require(std::fflush(file_) == 0 && ::fsync(::fileno(file_)) == 0 && std::rename(aside_.c_str(), path_.c_str()) == 0);
}

void WholeFile::require(bool success) const {
  if (success) return;
  const int reason = errno;
  throw std::system_error(reason, std::generic_category(), "cannot write " + path_.string());
}

}  // namespace quarry::client
