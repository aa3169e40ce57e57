#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "common/job/bad_input.h"

namespace quarry {

/// The message is the key, then the complaint.
template <class... Arguments>
[[noreturn]] void refuse(const std::string& key, fmt::format_string<Arguments...> complaint, Arguments&&... arguments) {
  throw BadInput(key + " " + fmt::format(complaint, std::forward<Arguments>(arguments)...), key);
}

}  // namespace quarry
