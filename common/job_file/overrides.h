#pragma once

#include <toml++/toml.h>

#include <string>

namespace quarry {

/// Applies the KEY=VALUE of a --set to a job file's table. In KEY, a list takes an index from 0 or a step's name.
/// VALUE is TOML, or a bare word. The key's source is then the option, with no line. Throws BadInput.
/// Returns KEY with indices in place of names, so that step.invert.mass and step.1.mass compare equal.
std::string apply_override(toml::table& job, const std::string& assignment);

/// Applies a value that is already parsed. An error's message does not name the source.
std::string apply_override(toml::table& job, const std::string& key, const toml::node& value,
                           const toml::source_region& source);

}  // namespace quarry
