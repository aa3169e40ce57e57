// Quark sources, in double precision.
#pragma once

#include <cstdint>

#include "kernels/field/field.h"
#include "kernels/field/noise.h"

namespace quarry {

/// One vector for each colour c, equal to w(x) in colour c and 0 in the others.
struct QuarkSource {
  /// w on the time slice of `position`; off it, w is 0.
  enum class Shape {
    /// 1 at `position`
    point,
    /// 1
    wall,
    /// (±1 ± i) / sqrt 2
    z2,
    /// Complex normal, with <|w|^2> = 1
    gaussian,
  };

  Shape shape = Shape::point;
  Coordinate position{};
  /// Of the noise.
  std::uint64_t key = 0;
};

/// Sets as many sources as there are colours, from `first` on.
void fill_source(Field& field, const QuarkSource& source, int first = 0);

}  // namespace quarry
