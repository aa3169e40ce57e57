#pragma once

#include <string>

namespace quarry {

/// "su (3)" gives "SU(3)". Throws BadInput, with `key`, for what is not one of the groups.
std::string canonical_group(const std::string& text, const std::string& key);

}  // namespace quarry
