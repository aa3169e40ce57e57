#include "kernels/formats/scratch_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <vector>

#include "kernels/formats/common_order.h"

namespace quarry::formats {

ScratchFile::ScratchFile(const std::filesystem::path& folder,
                         const std::function<void(ScratchFile&, const std::string&)>& on_created)
    : folder_(folder.empty() ? std::filesystem::temp_directory_path() : folder) {
  std::string path = folder_ / ".quarry-scratch-XXXXXX";
  descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
  require(descriptor_ >= 0);
  try {
    if (on_created) on_created(*this, path);
  } catch (...) {
    ::unlink(path.c_str());
    ::close(descriptor_);
    throw;
  }
  ::unlink(path.c_str());
}

ScratchFile::~ScratchFile() { ::close(descriptor_); }

void ScratchFile::seek(std::uint64_t offset) {
  require(::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) >= 0);
}

void ScratchFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    require(count >= 0);
    bytes = bytes.subspan(count);
  }
}

void ScratchFile::send_to(const ByteSink& sink) {
  seek(0);
  std::vector<std::byte> chunk(kChunkBytes / 16);
  for (;;) {
    const ssize_t count = ::read(descriptor_, chunk.data(), chunk.size());
    require(count >= 0);
    if (count == 0) return;
    sink(std::span(chunk).first(count));
  }
}

void ScratchFile::require(bool success) const {
  if (success) return;
  const int reason = errno;
  throw std::system_error(reason, std::generic_category(), "cannot use a scratch file in " + folder_.string());
}

}  // namespace quarry::formats
