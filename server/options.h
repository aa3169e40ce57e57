#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace quarry::server {

struct PoolShape {
  int ranks = 1;
  std::vector<int> grid;
  std::optional<int> threads;
  std::string device = "cpu";
  /// Empty if the pool chooses.
  std::string transport;
  /// The command that starts the worker in place of mpirun, such as srun -n 8. Its ranks may be on other machines.
  std::vector<std::string> launcher;
};

struct Options {
  std::filesystem::path state;
  std::string listen;
  std::filesystem::path config;
  std::string metrics;
  std::string web;
  std::filesystem::path tls_certificate;
  std::filesystem::path tls_key;
  double lease_seconds = 60;
  std::optional<PoolShape> local_pool;
  bool exit_with_stdin = false;
};

}  // namespace quarry::server
