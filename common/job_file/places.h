#pragma once

#include <toml++/toml.h>

#include <map>
#include <string>

namespace quarry {

/// Such as "job.toml:7", or "--set generate.beta=6", which has no line. Empty if it is not known.
inline std::string place_of(const toml::source_region& source) {
  if (!source.path) return {};
  return source.begin.line == 0 ? *source.path : *source.path + ':' + std::to_string(source.begin.line);
}

/// Where each key was given.
class Places {
 public:
  explicit Places(const std::string& file) : places_{{"", file}} {}

  void set(const std::string& key, const std::string& place) { places_[key] = place; }

  /// A key that was not given has the place of its table.
  [[nodiscard]] std::string of(std::string key) const {
    while (!places_.contains(key)) {
      const auto dot = key.rfind('.');
      key.resize(dot == std::string::npos ? 0 : dot);
    }
    return places_.at(key);
  }

 private:
  std::map<std::string, std::string> places_;
};

}  // namespace quarry
