// Functions of L, the hopping term in the fifth dimension:
//   (L psi)_s = P- psi_{s+1} + P+ psi_{s-1},  psi_ls = -m psi_0,  psi_{-1} = -m psi_{ls-1}.
#pragma once

#include "kernels/field/epilogue.h"

namespace quarry {

enum class Dagger { no, yes };

/// The operator (same + next L + i twist gamma_5) (1 - k L)^-1.
struct FifthOperator {
  double mass;
  double same, next;
  double k = 0;
  double twist = 0;
  /// L is multiplied by this for the P+ components, and divided by it for the P- components.
  double skew = 1;

  /// `out` may be `in`.
  void apply(Dagger dagger, Field& out, const Field& in, const Epilogue& epilogue = {}) const;
};

/// Multiplies slice s of a field in double precision by factor ratio^s.
void scale_slices(Field& psi, double factor, double ratio);

}  // namespace quarry
