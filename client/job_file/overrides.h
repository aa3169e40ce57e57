#pragma once

#include <toml++/toml.h>

#include <string>

namespace quarry::client {

/// Applies the KEY=VALUE of a --set to a job file's table. In KEY, a list takes an index from 0 or a step's name.
/// VALUE is TOML, or a bare word. The key's source is then the option, with no line. Throws BadInput.
void apply_override(toml::table& job, const std::string& assignment);

}  // namespace quarry::client
