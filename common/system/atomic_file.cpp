#include "common/system/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace quarry {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_cannot_write(const fs::path& path) {
  const int reason = errno;
  throw std::system_error(reason, std::generic_category(), "cannot write " + path.string());
}

void sync_folder_of(const fs::path& entry) {
  const fs::path folder = fs::absolute(entry).parent_path();
  const Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // A folder that may be written but not read cannot be synced. Nor can any on some shared file systems (EINVAL).
  const bool failed = opened.get() < 0 ? errno != EACCES : ::fsync(opened.get()) != 0 && errno != EINVAL;
  if (failed) throw_cannot_write(folder);
}

}  // namespace

AtomicFile::AtomicFile(fs::path path, Options options) : path_(std::move(path)), options_(std::move(options)) {
  if (temporary().empty()) options_.temporary = path_.parent_path() / ("." + path_.filename().string() + ".part");
  if (path_.empty()) path_ = temporary();
  // A leftover is not reused, because it might have wider permissions.
  if (!options_.resumable) ::unlink(temporary().c_str());
  const int number =
      ::open(temporary().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (options_.resumable ? O_APPEND : O_EXCL),
             static_cast<mode_t>(options_.permissions) | S_IWUSR);
  if (number < 0) throw_cannot_write(path_);
  file_.reset(number);
}

AtomicFile::~AtomicFile() {
  if (!options_.resumable) ::unlink(temporary().c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  if (!file_.write_all(bytes)) throw_cannot_write(path_);
}

void AtomicFile::commit_as(const fs::path& path) {
  if (::fsync(file_.get()) != 0) throw_cannot_write(path);
  rename_durably(temporary(), path);
  // The temporary file stays writable until it has gone, so that a later attempt can always resume it.
  if ((options_.permissions & fs::perms::owner_write) == fs::perms::none) {
    std::error_code ignored;
    fs::permissions(path, fs::perms::owner_write, fs::perm_options::remove, ignored);
  }
}

void rename_durably(const fs::path& from, const fs::path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw_cannot_write(to);
  sync_folder_of(to);
}

void make_folder(const fs::path& folder) {
  if (fs::is_directory(folder)) return;
  make_folder(fs::absolute(folder).parent_path());
  fs::create_directory(folder);
  sync_folder_of(folder);
}

bool is_disk_full(const std::system_error& error) {
  const int reason = error.code().value();
  return reason == ENOSPC || reason == EDQUOT || reason == EFBIG;
}

}  // namespace quarry
