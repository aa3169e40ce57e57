#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "common/job/bad_input.h"

namespace quarry {

/// Throws BadInput with a message that is the key, followed by the complaint.
template <class... Arguments>
[[noreturn]] void refuse(const std::string& key, fmt::format_string<Arguments...> complaint, Arguments&&... arguments) {
  throw BadInput(key + " " + fmt::format(complaint, std::forward<Arguments>(arguments)...), key);
}

/// Refuses the list at `key` if it is too long.
inline void require_at_most(const std::string& key, int elements, int most) {
  if (elements > most) refuse(key, "must have at most {} elements, not {}", most, elements);
}

}  // namespace quarry
