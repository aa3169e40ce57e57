// What a kernel sees of a gauge field.
#pragma once

#include <array>

#include "kernels/field/stencil.h"
#include "kernels/gauge/colouring.h"
#include "kernels/gauge/colours.h"
#include "kernels/gauge/gauge_field.h"
#include "kernels/gauge/matrix.h"

namespace quarry {

template <class T>
using ByDirection = std::array<T, kDirections>;

template <int N, class P = Doubles>
ByDirection<View<Matrix<N, P>>> view_links(const GaugeField& u) {
  ByDirection<View<Matrix<N, P>>> links{};
  for (int mu = 0; mu < kDirections; ++mu) links[mu] = view<Matrix<N, P>>(u[mu]);
  return links;
}

/// The lanes of a pack that belong to a pass.
template <class P>
SITE Mask<P> lanes_in(const Pass& pass, unsigned pack) {
  return (pass.colours == nullptr ? P{} : load_labels<P>(pass.colours, pack)) == splat<P>(pass.colour);
}

}  // namespace quarry
