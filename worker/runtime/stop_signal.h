// SIGTERM and SIGINT ask a worker to checkpoint and stop.
#pragma once

#include <optional>
#include <stop_token>

namespace quarry::worker {

/// Call it before any thread starts, since threads inherit which signals are blocked.
/// After so many seconds, if given, it acts as if one had come.
void catch_stop_signals(std::optional<double> seconds);

std::stop_token stop_signal();

}  // namespace quarry::worker
