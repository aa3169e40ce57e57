// The one place where a run-time number of colours becomes a template argument.
#pragma once

#include <stdexcept>
#include <string>
#include <type_traits>

#include "built_colours.h"

namespace quarry {

template <int... Built, class Work>
void with_colours_among(int colours, const Work& work) {
  const bool found = ((colours == Built && (work(std::integral_constant<int, Built>{}), true)) || ...);
  if (!found) throw std::invalid_argument("this build has no kernels for " + std::to_string(colours) + " colours");
}

/// Calls work(n), where n converts to a constant.
template <class Work>
void with_colours(int colours, const Work& work) {
  with_colours_among<QUARRY_COLOURS>(colours, work);
}

}  // namespace quarry
