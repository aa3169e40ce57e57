#include "server/store/pending_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "server/refusal.h"

namespace quarry::server {
namespace {

[[noreturn]] void fail(const std::filesystem::path& path, int error) {
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) throw DiskFull();
  throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
}

void sync_folder(const std::filesystem::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) fail(folder, errno);
  // Some shared file systems cannot sync a folder, and say EINVAL.
  const int error = ::fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
  ::close(descriptor);
  if (error != 0) fail(folder, error);
}

}  // namespace

PendingFile::PendingFile(std::filesystem::path aside, std::filesystem::perms permissions, Unfinished unfinished)
    : aside_(std::move(aside)),
      permissions_(permissions),
      is_kept_(unfinished == Unfinished::kKept),
      descriptor_(::open(aside_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (is_kept_ ? O_APPEND : O_EXCL),
                         static_cast<mode_t>(permissions) | S_IWUSR)) {
  if (descriptor_ < 0) fail(aside_, errno);
}

PendingFile::~PendingFile() {
  ::close(descriptor_);
  if (!is_kept_) ::unlink(aside_.c_str());
}

void PendingFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (written < 0) fail(aside_, errno);
    bytes.remove_prefix(written);
  }
}

void PendingFile::publish(const std::filesystem::path& path) {
  if (::fsync(descriptor_) != 0 || ::rename(aside_.c_str(), path.c_str()) != 0) fail(path, errno);
  if ((permissions_ & std::filesystem::perms::owner_write) == std::filesystem::perms::none) {
    std::error_code ignored;
    std::filesystem::permissions(path, std::filesystem::perms::owner_write, std::filesystem::perm_options::remove,
                                 ignored);
  }
  sync_folder(path.parent_path());
}

void make_folder(const std::filesystem::path& folder) {
  if (std::filesystem::is_directory(folder)) return;
  const std::filesystem::path parent = std::filesystem::absolute(folder).parent_path();
  make_folder(parent);
  std::filesystem::create_directory(folder);
  sync_folder(parent);
}

}  // namespace quarry::server
