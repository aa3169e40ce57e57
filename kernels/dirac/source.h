// Quark sources, in double precision.
#pragma once

#include <cstdint>

#include "kernels/field/field.h"
#include "kernels/field/noise.h"

namespace quarry {

/// A source is one vector for each colour c, equal to w(x) in colour c and to 0 in the others.
struct QuarkSource {
  /// The shape of w on the time slice of `position`. On all other slices w is 0.
  enum class Shape {
    /// w is 1 at `position`, and 0 elsewhere.
    point,
    /// w is 1 on the whole slice.
    wall,
    /// w is random, with the values (±1 ± i) / sqrt 2.
    z2,
    /// w is complex normal, with <|w|^2> = 1.
    gaussian,
  };

  Shape shape = Shape::point;
  Coordinate position{};
  /// The random key of the z2 and gaussian shapes.
  std::uint64_t key = 0;
};

/// Sets one right-hand side for each colour, starting at `first`.
void fill_source(Field& field, const QuarkSource& source, int first = 0);

}  // namespace quarry
