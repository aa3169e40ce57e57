// SIGTERM and SIGINT ask a worker to checkpoint and stop.
#pragma once

#include <stop_token>

namespace quarry::worker {

/// Call it before any thread starts, since threads inherit which signals are blocked.
void catch_stop_signals();

std::stop_token stop_signal();

}  // namespace quarry::worker
