#include "worker/transfer/shared_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "common/rpc/file_digests.h"

namespace quarry::worker {

SharedFile::SharedFile(const v1::FilePlace& place, Use use) : place_(place) {
  // Without O_NONBLOCK, opening a FIFO would wait for its other end.
  file_.reset(::open(place.path().c_str(), (use == Use::reading ? O_RDONLY : O_WRONLY) | O_NONBLOCK | O_CLOEXEC));
  struct stat found{};
  require(file_.get() >= 0 && ::fstat(file_.get(), &found) == 0);
  require_stamp();
  size_ = found.st_size;
  // A write past this limit would kill the rank.
  rlimit limit{};
  if (use == Use::writing && ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && size_ > limit.rlim_cur)
    throw std::system_error(EFBIG, std::generic_category(), place.path());
}

void SharedFile::read(std::uint64_t offset, std::span<std::byte> bytes) {
  require(::lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET) >= 0);
  if (!file_.read_all(bytes)) throw std::runtime_error(place_.path() + " has shrunk, or its disk has failed");
  require_stamp();
}

void SharedFile::write(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  require(::lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET) >= 0 && file_.write_all(bytes));
  // This only starts the disk early. Its faults are reported by sync().
  ::sync_file_range(file_.get(), static_cast<off_t>(offset), std::ssize(bytes), SYNC_FILE_RANGE_WRITE);
}

void SharedFile::flush() {
  // NFS sends a file's changes when any descriptor of it is closed.
  const int copy = ::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0);
  require(copy >= 0 && ::close(copy) == 0);
}

void SharedFile::sync() { require(::fsync(file_.get()) == 0); }

void SharedFile::require(bool succeeded) const {
  if (succeeded) return;
  const int reason = errno;
  throw std::system_error(reason, std::generic_category(), place_.path());
}

void SharedFile::require_stamp() const {
  if (place_.stamp().empty() || stamp_of(file_) != place_.stamp())
    throw std::runtime_error(place_.path() + " is not the file that the coordinator has there");
}

}  // namespace quarry::worker
