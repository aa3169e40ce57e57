#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <utility>

namespace quarry::server {

/// A file that holds room on the disk for what an administrator must do when it is full. Only is_lent() is thread-safe.
class Reserve {
 public:
  static constexpr const char* kName = ".reserve";

  explicit Reserve(const std::filesystem::path& folder) : file_(folder / kName) {}
  ~Reserve();
  Reserve(const Reserve&) = delete;
  Reserve& operator=(const Reserve&) = delete;

  /// Takes that much, but at most an eighth of the disk. Returns false if it had to take less.
  bool keep(std::uint64_t bytes);
  /// Runs `work`, and if that throws DiskFull, runs it again in this room.
  void lend_to(const std::function<void()>& work);
  /// Nothing else may take room meanwhile.
  [[nodiscard]] bool is_lent() const { return is_lent_; }

 private:
  std::filesystem::path file_;
  std::uint64_t wanted_ = 0;
  std::atomic<bool> is_lent_ = false;
};

}  // namespace quarry::server
