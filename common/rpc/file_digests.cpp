#include "common/rpc/file_digests.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>
#include <sstream>

#include "common/rpc/sha256.h"

namespace quarry {
namespace {

// The device is left out, as the nodes of a cluster number a shared one differently.
std::string stamp_text(const struct stat& found) {
  return fmt::format("{}-{:x}.{:x}-{:x}-{:x}.{:x}", found.st_size, found.st_mtim.tv_sec, found.st_mtim.tv_nsec,
                     found.st_ino, found.st_ctim.tv_sec, found.st_ctim.tv_nsec);
}

}  // namespace

std::string stamp_of(const std::filesystem::path& file) {
  struct stat found{};
  return ::stat(file.c_str(), &found) == 0 ? stamp_text(found) : "";
}

std::string stamp_of(const Descriptor& file) {
  struct stat found{};
  return ::fstat(file.get(), &found) == 0 ? stamp_text(found) : "";
}

FileDigests::FileDigests(const std::filesystem::path& folder) : file_(folder / kName) {
  std::ifstream lines(file_);
  for (std::string line; std::getline(lines, line);) {
    std::string stamp;
    Entry entry;
    // A line that a kill has cut short has no whole digest.
    std::istringstream(line) >> stamp >> entry.has_open_boundaries >> entry.digest;
    if (is_digest(entry.digest)) entries_[stamp] = entry;
  }
}

std::optional<FileDigests::Entry> FileDigests::find(const std::string& stamp) const {
  const auto found = entries_.find(stamp);
  return found == entries_.end() ? std::nullopt : std::optional(found->second);
}

void FileDigests::add(const std::string& stamp, const Entry& entry) {
  if (stamp.empty()) return;
  entries_[stamp] = entry;
  if (file_.empty()) return;
  std::ofstream(file_, std::ios::app) << fmt::format("{} {:d} {}\n", stamp, entry.has_open_boundaries, entry.digest);
}

}  // namespace quarry
