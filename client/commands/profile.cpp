#include "client/commands/profile.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <cstdlib>

#include "common/job/bad_input.h"
#include "common/job/spelling.h"

namespace quarry::client {
namespace {

std::filesystem::path home_folder() {
  const char* home = std::getenv("HOME");
  return home == nullptr ? "/" : home;
}

std::filesystem::path profile_file(const std::string& name) {
  const char* settings = std::getenv("XDG_CONFIG_HOME");
  return (settings != nullptr && *settings != 0 ? settings : home_folder() / ".config") / "quarry" / (name + ".toml");
}

}  // namespace

bool has_profile(const std::string& name) {
  std::error_code absent;
  return std::filesystem::is_regular_file(profile_file(name), absent);
}

Endpoint read_profile(const std::string& name) {
  const std::filesystem::path file = profile_file(name);
  if (!has_profile(name)) throw BadInput("there is no profile " + file.string());
  toml::table table;
  try {
    table = toml::parse_file(file.string());
  } catch (const toml::parse_error& error) {
    throw BadInput(
        fmt::format("{}:{}: not valid TOML: {}", file.string(), error.source().begin.line, error.description()));
  }
  Endpoint endpoint;
  for (const auto& [typed, value] : table) {
    const std::string key = normalised(typed.str());
    const std::string text = value.value_or(std::string());
    if (text.empty() || (key != "server" && key != "token_file" && key != "ca_file")) {
      throw BadInput(
          fmt::format("{}:{}: a profile has the keys server, token_file and ca_file, each with text in quotes",
                      file.string(), typed.source().begin.line));
    }
    if (key == "server") {
      endpoint.server = text;
    } else {
      (key == "ca_file" ? endpoint.ca_file : endpoint.token_file) =
          text.starts_with("~/") ? home_folder() / text.substr(2) : file.parent_path() / text;
    }
  }
  if (endpoint.server.empty()) throw BadInput(file.string() + ": server is missing");
  return endpoint;
}

}  // namespace quarry::client
