#include "server/store/collections.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "common/job/bad_input.h"
#include "common/job/defaults.h"
#include "common/job/find_files.h"
#include "common/rpc/file_digests.h"
#include "server/refusal.h"
#include "server/text.h"

namespace quarry::server {
namespace {

void require_relative(const std::filesystem::path& path) {
  if (path.is_relative() && std::ranges::count(path, "..") == 0 && path.string().find('\0') == std::string::npos)
    return;
  throw Refusal(Code::kInvalidArgument,
                fmt::format("{:?} must be a path inside the collection, without ..", path.string()));
}

}  // namespace

Collections::Collections(const std::map<std::string, std::filesystem::path>& folders) {
  for (const auto& [name, folder] : folders) {
    if (name.empty() || is_theirs(name)) throw BadInput(fmt::format("{:?} cannot name a collection", name));
    if (!std::filesystem::is_directory(folder))
      throw BadInput(fmt::format("the collection {:?} is no folder: {}", name, folder.string()));
    folders_.emplace(name, std::filesystem::canonical(folder));
  }
}

const std::filesystem::path& Collections::folder_of(const std::string& collection) const {
  if (const auto found = folders_.find(collection); found != folders_.end()) return found->second;
  std::string known;
  for (const auto& [name, folder] : folders_) known += fmt::format(" {:?}", name);
  throw Refusal(Code::kInvalidArgument, fmt::format("there is no collection {:?}; the coordinator has{}", collection,
                                                    known.empty() ? " none" : known));
}

std::optional<std::string> Collections::blob_of(const std::string& collection, const std::string& file) const {
  require_relative(file);
  const std::filesystem::path& folder = folder_of(collection);
  std::error_code absent;
  const std::filesystem::path real = std::filesystem::canonical(folder / file, absent);
  if (absent || !std::filesystem::is_regular_file(real) || std::ranges::mismatch(folder, real).in1 != folder.end())
    return std::nullopt;
  return fmt::format("{}/{}/{}", collection, stamp_of(real), file);
}

v1::ListCollectionResponse Collections::list(const v1::ListCollectionRequest& request) const {
  const std::filesystem::path& folder = folder_of(request.collection());
  v1::ListCollectionResponse found;
  for (const std::string& pattern : request.files()) {
    require_relative(pattern);
    std::vector<std::string> files;
    try {
      files = find_files(folder, pattern, {});
    } catch (const BadInput& fault) {
      throw Refusal(Code::kInvalidArgument,
                    boost::replace_all_copy(std::string(fault.what()), folder.string(), "the collection"));
    }
    for (const std::string& file : files) {
      const std::optional<std::string> blob = blob_of(request.collection(), file);
      if (!blob || valid_utf8(file) != file) {
        throw Refusal(Code::kInvalidArgument,
                      fmt::format("{:?} matches what is no file of the collection, or has no name in UTF-8", pattern));
      }
      found.add_files(file);
      found.add_blobs(*blob);
    }
    if (found.files_size() > kMostInputFiles) {
      throw Refusal(Code::kInvalidArgument, fmt::format("input.files must name at most {} files", kMostInputFiles));
    }
  }
  return found;
}

std::optional<std::filesystem::path> Collections::find(const std::string& blob) const {
  const std::string collection = blob.substr(0, blob.find('/'));
  const std::string file = blob.substr(blob.find('/', collection.size() + 1) + 1);
  const std::optional<std::string> present = blob_of(collection, file);
  if (!present) return std::nullopt;
  const std::filesystem::path path = folder_of(collection) / file;
  // Jobs that were stored in version 2 of the state know a file by its size and mtime alone.
  const auto written = static_cast<std::uint64_t>(std::filesystem::last_write_time(path).time_since_epoch().count());
  const std::string stored = fmt::format("{}/{}-{:x}/{}", collection, std::filesystem::file_size(path), written, file);
  return blob == present || blob == stored ? std::optional(path) : std::nullopt;
}

}  // namespace quarry::server
