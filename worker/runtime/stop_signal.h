// SIGTERM and SIGINT ask a worker to checkpoint and stop.
#pragma once

#include <optional>
#include <stop_token>

namespace quarry::worker {

/// Call it before any thread starts, since threads inherit which signals are blocked.
/// If `seconds` is given, the worker also stops after that time.
void catch_stop_signals(std::optional<double> seconds);

std::stop_token stop_signal();
/// Acts as if this rank had received the signal.
void raise_stop_signal();

}  // namespace quarry::worker
