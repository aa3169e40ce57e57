#pragma once

#include <string>

namespace quarry {

/// The seconds in a text such as "3600s", "90m", "24h", "2d", "1h30m" or Slurm's "1-12:00:00". Throws BadInput.
double parse_duration(const std::string& text);

/// The seconds after which a program with this time limit should start its last checkpoint. `checkpoint_seconds` is
/// how long a checkpoint takes, if that has been measured.
double seconds_until_checkpoint(double limit, double checkpoint_seconds = 0);

}  // namespace quarry
