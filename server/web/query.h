#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace quarry::server::web {

/// The part of a URL after the question mark. Calls throw Refusal.
class Query {
 public:
  explicit Query(std::string_view encoded);

  /// Returns an empty text if the key is absent.
  [[nodiscard]] std::string text(const std::string& key) const;
  /// Returns 0 if the key is absent.
  [[nodiscard]] std::uint32_t number(const std::string& key) const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace quarry::server::web
