#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace quarry::server {

/// The administrator's token, which is kept in a file of the state.
class Token {
 public:
  /// Reads the file, having first written a new token there if there was none.
  explicit Token(const std::filesystem::path& file);

  /// Whether a call's "authorization" bears the token. The time taken tells nothing about the token.
  [[nodiscard]] bool admits(std::string_view authorization) const;

 private:
  std::string digest_;
};

}  // namespace quarry::server
