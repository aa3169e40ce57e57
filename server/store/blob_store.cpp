#include "server/store/blob_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "proto/rpc/transport.h"
#include "server/refusal.h"

namespace quarry::server {
namespace {

namespace fs = std::filesystem;

constexpr auto kReadOnly = fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read;
constexpr std::chrono::hours kLongestWaitForClaim{24};

}  // namespace

BlobStore::Upload::Upload(BlobStore& store) : store_(store), file_(store.partial_ / random_hex(16), kReadOnly) {}

void BlobStore::Upload::write(std::string_view bytes) {
  file_.write(bytes);
  hash_.add(std::as_bytes(std::span(bytes)));
  size_ += bytes.size();
}

std::uint64_t BlobStore::Upload::finish(const std::string& name) {
  const fs::path path = store_.path_of(name);
  if (const std::string digest = hash_.finish(); digest != name) {
    throw Refusal(Code::kDataLoss, fmt::format("the bytes sent as blob {} have the SHA-256 {}", name, digest));
  }
  {
    const std::lock_guard lock(store_.mutex_);
    Unclaimed& unclaimed = store_.unclaimed_[name];
    ++unclaimed.uploads;
    unclaimed.latest = store_.clock_();
  }
  file_.publish(path);
  return size_;
}

BlobStore::BlobStore(fs::path folder, Clock clock)
    : folder_(std::move(folder)), partial_(folder_ / ".partial"), clock_(std::move(clock)) {
  make_folder(folder_);
  fs::remove_all(partial_);
  fs::create_directory(partial_);
}

fs::path BlobStore::path_of(const std::string& name) const {
  if (name.size() != 64 || name.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw Refusal(Code::kInvalidArgument, "a blob's name is 64 lower-case hex digits");
  }
  return folder_ / name;
}

bool BlobStore::has(const std::string& name) const { return fs::exists(path_of(name)); }

std::uint64_t BlobStore::size(const std::string& name) const {
  if (!has(name)) throw Refusal(Code::kNotFound, fmt::format("there is no blob {}", name));
  return fs::file_size(path_of(name));
}

void BlobStore::read(const std::string& name, std::uint64_t offset, std::uint64_t size,
                     const std::function<bool(std::string_view)>& send) const {
  std::ifstream file(path_of(name), std::ios::binary);
  const std::uint64_t total = this->size(name);
  if (offset > total || size > total - offset) {
    throw Refusal(Code::kOutOfRange,
                  fmt::format("{} bytes from {} pass the end of blob {}, which has {}", size, offset, name, total));
  }
  file.seekg(static_cast<std::streamoff>(offset));
  std::string chunk;
  for (std::uint64_t left = size == 0 ? total - offset : size; left > 0; left -= chunk.size()) {
    chunk.resize(std::min<std::uint64_t>(left, kChunkBytes));
    if (!file.read(chunk.data(), static_cast<std::streamsize>(chunk.size()))) {
      throw Refusal(Code::kDataLoss, fmt::format("blob {} cannot be read from the coordinator's disk", name));
    }
    if (!send(chunk)) return;
  }
}

void BlobStore::claim(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = unclaimed_.find(name);
  if (found != unclaimed_.end() && --found->second.uploads == 0) unclaimed_.erase(found);
}

bool BlobStore::remove(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (unclaimed_.contains(name)) return false;
  // A blob that cannot be deleted wastes space, which is no reason to fail a commit.
  std::error_code ignored;
  fs::remove(path_of(name), ignored);
  return true;
}

void BlobStore::forget_old_uploads() {
  const std::lock_guard lock(mutex_);
  const Time oldest = clock_() - kLongestWaitForClaim;
  std::erase_if(unclaimed_, [&](const auto& entry) { return entry.second.latest < oldest; });
}

}  // namespace quarry::server
