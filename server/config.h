// Reads the file that --config names.
#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <map>
#include <string>

#include "server/limits.h"

namespace quarry::server {

struct Config {
  /// The folder of the file. Paths in the file are relative to it.
  std::filesystem::path folder;
  std::map<std::string, std::filesystem::path> collections;
  Limits limits;
  /// The [[pool]] tables, which read_recipes() checks.
  toml::array pools;
};

/// An empty path gives the defaults. Throws BadInput.
Config read_config(const std::filesystem::path& file);

}  // namespace quarry::server
