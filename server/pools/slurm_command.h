#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "server/clock.h"

namespace quarry::server {

/// Runs one of Slurm's commands from PATH, with no shell, and returns its standard output. Throws with its standard
/// error if it fails. At the timeout or on `stop`, kills it with its children and throws.
std::string output_of(const std::vector<std::string>& words, Seconds timeout, const std::stop_token& stop);

}  // namespace quarry::server
