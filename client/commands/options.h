// The command line.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "client/service/collector.h"
#include "client/service/pool_shape.h"
#include "proto/rpc/connection.h"

namespace quarry::client {

struct Options {
  /// Such as "run". Empty if `help` is all that is wanted.
  std::string command;
  /// The text of --help or --version.
  std::string help;
  /// A job file, an id or a folder.
  std::string subject;
  /// Its server is empty if there is none.
  Endpoint endpoint;
  PoolShape pool;
  std::optional<std::filesystem::path> out;
  std::optional<IndexRange> configurations;
  std::vector<std::string> overrides;
  bool json = false;
  /// For bench.
  std::vector<int> lattice;
  std::optional<std::string> only;
};

/// `words` follow the program's name. Reads the environment too. Throws BadInput.
Options parse_options(const std::vector<std::string>& words);

}  // namespace quarry::client
