#pragma once

#include <string>

namespace quarry {

/// The usual spelling of a gauge group: "su (3)" gives "SU(3)". Throws BadInput, with `key`, for an unknown group.
std::string canonical_group(const std::string& text, const std::string& key);

}  // namespace quarry
