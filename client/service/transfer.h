// Files to and from a coordinator's blobs. Both ways go on from what a broken attempt has left, and verify the whole.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <stop_token>

#include "client/service/coordinator.h"

namespace quarry::client {

/// Long enough for a coordinator's machine to restart.
inline constexpr std::chrono::seconds kPatience{600};

/// The coordinator lacks a blob, or has it damaged.
class LostBlob : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Transfer {
  const Coordinator& coordinator;
  std::stop_token stop;
  /// How long the coordinator may be away.
  std::chrono::seconds patience = kPatience;

  /// Repeats `attempt` while the coordinator is away.
  void patiently(const std::function<void()>& attempt) const;

  void upload(const std::filesystem::path& file, const std::string& blob) const;
  /// The file appears only once it is whole.
  void download(const std::string& blob, const std::filesystem::path& file) const;
};

/// The file's SHA-256. Throws Interrupted if a stop is requested.
std::string digest_of(const std::filesystem::path& file, const std::stop_token& stop);

}  // namespace quarry::client
