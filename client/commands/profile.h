// ~/.config/quarry/NAME.toml, which says how to reach a coordinator.
#pragma once

#include <string>

#include "common/rpc/connection.h"

namespace quarry::client {

bool has_profile(const std::string& name);
/// Throws BadInput.
Endpoint read_profile(const std::string& name);

}  // namespace quarry::client
