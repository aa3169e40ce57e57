#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <utility>

namespace quarry::server {

/// A file that reserves disk space, so that an administrator can still clean up when the disk is full. Only is_lent()
/// is thread-safe.
class Reserve {
 public:
  static constexpr const char* kName = ".reserve";

  explicit Reserve(const std::filesystem::path& folder) : file_(folder / kName) {}
  ~Reserve();
  Reserve(const Reserve&) = delete;
  Reserve& operator=(const Reserve&) = delete;

  /// Reserves this many bytes, but at most an eighth of the disk. Returns false if there was not enough space.
  bool keep(std::uint64_t bytes);
  /// Runs `work`. If that throws DiskFull, it frees the reserved space and runs `work` again.
  void lend_to(const std::function<void()>& work);
  /// Whether lend_to() has freed the space, which nothing else may use meanwhile.
  [[nodiscard]] bool is_lent() const { return is_lent_; }

 private:
  std::filesystem::path file_;
  std::uint64_t wanted_ = 0;
  std::atomic<bool> is_lent_ = false;
};

}  // namespace quarry::server
