#pragma once

#include "kernels/device/tile_product.h"
#include "kernels/field/kernel.h"
#include "kernels/field/per_rhs.h"

namespace quarry {

/// Completes the shape of products whose inputs are the active right-hand sides of a field.
inline ProductShape acting_on(const Field& in, const RhsMask& active, ProductShape shape) {
  const RhsList list(active, in.rhs_count());
  if (list.count > static_cast<int>(kMaxProductRhs)) throw std::logic_error("multigrid was given too many vectors");
  std::copy_n(list.at.begin(), kMaxProductRhs, shape.rhs.begin());
  shape.rhs_count = list.count;
  shape.rhs_stride = in.components();
  return shape;
}

}  // namespace quarry
