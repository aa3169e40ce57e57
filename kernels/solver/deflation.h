#pragma once

#include "kernels/solver/eigensolver.h"

namespace quarry {

/// The inverse of shift + factor A within the low modes of A, as a preconditioner. The modes must outlive it. It is
/// null if they are.
OperatorPtr deflation(const Modes* modes, const Scalars& shift = 0, const Scalars& factor = 1);

}  // namespace quarry
