#pragma once

#include <CLI/CLI.hpp>

#include <string>

namespace quarry::client {

/// `shell` is "bash" or "zsh". The script completes commands, options and choices, and otherwise file names.
std::string completion_script(const CLI::App& app, const std::string& shell);

}  // namespace quarry::client
