#include "server/store/reserve.h"

#include <boost/scope_exit.hpp>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "server/refusal.h"

namespace quarry::server {

Reserve::~Reserve() { ::unlink(file_.c_str()); }

bool Reserve::keep(std::uint64_t bytes) {
  constexpr int kPartsOfDisk = 8;
  wanted_ = bytes;
  if (bytes == 0) return true;
  const int descriptor = ::open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0) return false;
  std::error_code unknown;
  const std::filesystem::space_info disk = std::filesystem::space(file_, unknown);
  const std::uint64_t held = ::lseek(descriptor, 0, SEEK_END);
  const std::uint64_t missing = std::max(held, std::min(bytes, disk.capacity / kPartsOfDisk)) - held;
  const std::uint64_t taken = std::min(missing, disk.available);
  const bool has_taken =
      taken == 0 || ::posix_fallocate(descriptor, static_cast<off_t>(held), static_cast<off_t>(taken)) == 0;
  ::close(descriptor);
  return has_taken && taken == missing;
}

void Reserve::lend_to(const std::function<void()>& work) {
  try {
    work();
  } catch (const DiskFull&) {
    is_lent_ = true;
    BOOST_SCOPE_EXIT_ALL(&) {
      keep(wanted_);
      is_lent_ = false;
    };
    std::filesystem::remove(file_);
    work();
  }
}

}  // namespace quarry::server
