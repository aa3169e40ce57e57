#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/job/bad_input.h"

namespace quarry::server {

/// Reads the keys of one [[pool]], and knows which were never asked for. Faults throw BadInput.
class PoolKeys {
 public:
  PoolKeys(const toml::table& table, std::filesystem::path folder) : table_(table), folder_(std::move(folder)) {}

  [[noreturn]] void refuse(std::string_view key, std::string_view fault) const {
    const toml::source_region& place = table_.contains(key) ? table_.get(key)->source() : table_.source();
    throw BadInput(fmt::format("{}:{}: \"{}\" in [[pool]] {}", place.path ? *place.path : "configuration",
                               place.begin.line, key, fault));
  }

  const toml::node* find(std::string_view key) {
    known_.emplace(key);
    return table_.get(key);
  }

  /// Without a fallback, the key is required.
  std::string text(std::string_view key, const std::optional<std::string>& fallback = {}) {
    const toml::node* node = find(key);
    if (node == nullptr && fallback) return *fallback;
    if (node == nullptr) refuse(key, "is missing");
    std::string value = node->value_or(std::string());
    if (value.empty()) refuse(key, "must be a string that is not empty");
    return value;
  }

  std::string choice(std::string_view key, const std::vector<std::string>& choices,
                     const std::optional<std::string>& fallback = {}) {
    std::string value = text(key, fallback);
    if (std::ranges::count(choices, value) == 0) refuse(key, fmt::format("must be {}", fmt::join(choices, " or ")));
    return value;
  }

  std::filesystem::path path(std::string_view key, const std::optional<std::string>& fallback = {}) {
    const std::string value = text(key, fallback);
    return value.empty() ? std::filesystem::path() : std::filesystem::absolute(folder_ / value).lexically_normal();
  }

  std::optional<double> number(std::string_view key, double least, double most) {
    const toml::node* node = find(key);
    if (node == nullptr) return std::nullopt;
    const double value = node->value_or(least - 1);
    if (value >= least && value <= most) return value;
    refuse(key, fmt::format("must be a number from {} to {}", least, most));
  }

  int count(std::string_view key) {
    constexpr int kMost = 10'000;
    const toml::node* node = find(key);
    if (node == nullptr) return 1;
    const std::int64_t value = node->value_exact<std::int64_t>().value_or(0);
    if (value < 1 || value > kMost) refuse(key, fmt::format("must be a whole number from 1 to {}", kMost));
    return static_cast<int>(value);
  }

  std::vector<std::string> words(std::string_view key) {
    std::vector<std::string> words;
    const toml::node* node = find(key);
    if (node == nullptr) return words;
    if (!node->is_array()) refuse(key, "must be a list of strings");
    for (const toml::node& word : *node->as_array()) {
      if (!word.is_string()) refuse(key, "must be a list of strings");
      words.push_back(word.as_string()->get());
    }
    return words;
  }

  /// Reads a string, and converts it with a parser that throws BadInput.
  auto parsed(std::string_view key, const auto& parse) {
    const std::string value = text(key);
    try {
      return parse(value);
    } catch (const BadInput& fault) {
      refuse(key, fmt::format("is wrong: {}", fault.what()));
    }
  }

  void refuse_unknown() const {
    for (const auto& [key, value] : table_) {
      if (known_.contains(key.str())) continue;
      refuse(key.str(), fmt::format("is unknown; this provider's keys are {}", fmt::join(known_, ", ")));
    }
  }

 private:
  const toml::table& table_;
  std::filesystem::path folder_;
  std::set<std::string, std::less<>> known_;
};

}  // namespace quarry::server
