// A polynomial preconditioner for a Hermitian positive operator. Collective.
#pragma once

#include "kernels/solver/operator.h"

namespace quarry {

/// The polynomial p for which 1 - x p(x) is Chebyshev's of this odd degree on the spectrum, up to a factor. `low` and
/// `high` estimate the spectrum's ends, for each right-hand side. p is positive everywhere, so a poor estimate costs
/// only iterations.
OperatorPtr polynomial_inverse(OperatorPtr a, int degree, const Scalars& low, const Scalars& high);

}  // namespace quarry
