// The vector updates that follow an operator's product. A Dslash kernel does them as it stores its result, which saves
// a pass over memory.
#pragma once

#include "kernels/field/linear_algebra.h"

namespace quarry {

/// out = out_scale out + x_scale x + scale (A in)
struct Epilogue {
  /// If it is 0, `out` is not read.
  double out_scale = 0;
  /// x may be null, or may point to `out`.
  const Field* x = nullptr;
  Scalars x_scale = 0;
  Scalars scale = 1;
  RhsMask active = kAllRhs;
  /// If it is not null, it receives |out|^2 for each right-hand side.
  const Sums* norms = nullptr;
  /// If y is not null, y_scale y takes the place of out_scale out. It may point to `out`.
  const Field* y = nullptr;
  Scalars y_scale = 0;

  [[nodiscard]] bool adds_nothing() const { return out_scale == 0 && x == nullptr && y == nullptr; }
  /// The field that is added beside x, if any, and its factors.
  [[nodiscard]] const Field* second(const Field& out) const { return out_scale != 0 ? &out : y; }
  [[nodiscard]] Scalars second_scale() const { return out_scale != 0 ? out_scale : y_scale; }

  /// The epilogue of the operator factor A.
  [[nodiscard]] Epilogue scaled_by(const Scalars& factor) const {
    Epilogue scaled = *this;
    scaled.scale = scale * factor;
    return scaled;
  }
};

/// Runs the epilogue in passes of its own, for an operator that has no fused kernel. `product` is A in, and may have
/// another precision than `out`.
void apply_epilogue(Field& out, const Field& product, const Epilogue& epilogue);

/// Given the epilogue of the operator shift + factor A, returns the one to use with A. An epilogue adds only two
/// vectors, so if `in` would be a third, this first adds the others into `out`.
Epilogue shift_epilogue(Field& out, const Field& in, Epilogue epilogue, const Scalars& shift, const Scalars& factor);

}  // namespace quarry
