// What a kernel sees of a gauge field.
#pragma once

#include <array>

#include "kernels/gauge/gauge_field.h"
#include "kernels/gauge/matrix.h"
#include "kernels/lattice/stencil.h"

namespace quarry {

template <class T>
using ByDirection = std::array<T, kDirections>;

template <int N>
ByDirection<View<Matrix<N>>> view_links(const GaugeField& u) {
  ByDirection<View<Matrix<N>>> links{};
  for (int mu = 0; mu < kDirections; ++mu) links[mu] = view<Matrix<N>>(u[mu]);
  return links;
}

}  // namespace quarry
