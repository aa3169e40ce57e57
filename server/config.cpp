#include "server/config.h"

#include <fmt/format.h>

#include "common/job/bad_input.h"

namespace quarry::server {
namespace {

[[noreturn]] void refuse_setting(const toml::key& key, std::string_view reason) {
  throw BadInput(fmt::format("{}:{}: {} {}", *key.source().path, key.source().begin.line, key.str(), reason));
}

Limits limits_in(const toml::table& table) {
  Limits limits;
  const std::map<std::string_view, std::int64_t*> known{{"calls_per_second", &limits.calls_per_second},
                                                        {"queued_jobs", &limits.queued_jobs},
                                                        {"watchers", &limits.watchers},
                                                        {"blob_bytes", &limits.blob_bytes}};
  for (const auto& [key, value] : table) {
    if (!known.contains(key))
      refuse_setting(key, "is unknown; the limits are calls_per_second, queued_jobs, watchers and blob_bytes");
    const std::int64_t limit = value.is_number() ? value.value_or(std::int64_t{0}) : 0;
    if (limit < 1) refuse_setting(key, "must be an integer above 0");
    *known.at(key) = limit;
  }
  return limits;
}

}  // namespace

Config read_config(const std::filesystem::path& file) {
  Config config;
  if (file.empty()) return config;
  config.folder = std::filesystem::absolute(file).parent_path();
  toml::table table;
  try {
    if (std::filesystem::is_directory(file)) throw BadInput(file.string() + ": --config must name a file");
    table = toml::parse_file(file.string());
  } catch (const toml::parse_error& error) {
    throw BadInput(fmt::format("{}:{}: {}", file.string(), error.source().begin.line, error.description()));
  }
  for (auto&& [key, value] : table) {
    if (key == "limits" && value.is_table()) {
      config.limits = limits_in(*value.as_table());
    } else if (key == "pool" && value.is_array_of_tables()) {
      config.pools = std::move(*value.as_array());
    } else if (key == "collections" && value.is_table()) {
      for (const auto& [name, folder] : *value.as_table()) {
        if (!folder.is_string()) refuse_setting(name, "must be a folder's path in quotes");
        config.collections.emplace(name, config.folder / folder.as_string()->get());
      }
    } else {
      refuse_setting(key, "is none of the tables [collections], [limits] and [[pool]]");
    }
  }
  return config;
}

}  // namespace quarry::server
