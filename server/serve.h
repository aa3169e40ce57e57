#pragma once

#include "server/options.h"

namespace quarry::server {

/// Runs a coordinator until it is told to stop. Throws BadInput if it cannot start with these options.
void serve(const Options& options);

}  // namespace quarry::server
