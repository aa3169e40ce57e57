#pragma once

#include <string>

namespace quarry {

/// The seconds in a text such as "3600s", "90m", "24h", "2d", "1h30m" or Slurm's "1-12:00:00". Throws BadInput.
double parse_duration(const std::string& text);

/// When a program with this much time should start to checkpoint, if it has measured what that takes.
double seconds_until_checkpoint(double limit, double checkpoint_seconds = 0);

}  // namespace quarry
