// The one place where a run-time number of colours, or a precision, becomes a template argument.
#pragma once

#include <stdexcept>
#include <string>
#include <type_traits>

#include "built_colours.h"
#include "kernels/device/view.h"
#include "kernels/field/field.h"

namespace quarry {

template <int MinColours, int MaxColours, int... Built, class Work>
void with_built_colours(int colours, const Work& work) {
  const auto offer = [&]<int N>(std::integral_constant<int, N> n) {
    if constexpr (N >= MinColours && N <= MaxColours) {
      if (N == colours) work(n);
      return N == colours;
    }
    return false;
  };
  if (!(offer(std::integral_constant<int, Built>{}) || ...)) {
    throw std::invalid_argument("this build has no such kernel for " + std::to_string(colours) + " colours");
  }
}

/// Calls work(n), where n converts to a constant.
template <int MinColours = 1, int MaxColours = 6, class Work>
void with_colours(int colours, const Work& work) {
  with_built_colours<MinColours, MaxColours, QUARRY_COLOURS>(colours, work);
}

template <class Work>
void with_quark_colours(int colours, const Work& work) {
  with_colours<2, 4>(colours, work);
}

/// Calls work(n, P{}), with the field's colours and the pack of its precision.
template <int MinColours = 1, int MaxColours = 6, class Work>
void with_colours_and_pack(const Field& field, const Work& work) {
  with_colours<MinColours, MaxColours>(
      field.colours(), [&](auto n) { with_pack(field.precision(), [&](auto pack) { work(n, pack); }); });
}

/// Calls work(n, P{}, in_16_bits) for a quark field. The last converts to a constant too.
template <class Work>
void with_quark_storage(const Field& field, const Work& work) {
  with_quark_colours(field.colours(), [&](auto n) {
    if (field.precision() == Precision::fixed16) return work(n, Floats{}, std::true_type{});
    with_pack(field.precision(), [&](auto pack) { work(n, pack, std::false_type{}); });
  });
}

}  // namespace quarry
