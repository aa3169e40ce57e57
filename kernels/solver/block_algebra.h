// A block is a field whose right-hand sides are the columns of a tall matrix, and a basis is several blocks side by
// side. They have single or double precision. Functions that return a matrix are collective.
#pragma once

#include <functional>
#include <vector>

#include "kernels/field/block_kernels.h"
#include "kernels/solver/dense.h"

namespace quarry {

Scalars roots_of(const Numbers& squares);

/// x† y. bounds[j] must be near or above every |x_i| |y_j|, and an entry is right to about 1e-13 of it.
DenseMatrix gram(const Field& x, const Field& y, const Scalars& bounds);
/// The same in half the time, where the result is known to be Hermitian.
DenseMatrix hermitian_gram(const Field& x, const Field& y, const Scalars& bounds);

/// out = x matrix + y. y may be null, and `out` may be x or y.
void multiply(Field& out, const Field& x, const DenseMatrix& matrix, const Field* y = nullptr);

using Basis = std::vector<Field>;

int columns_of(const Basis& basis);
/// Divides each right-hand side by its norm. Throws NumericalError if one is 0 or not finite.
void normalise(Field& block);
/// basis† A basis, for a Hermitian A and columns of norm 1. image(block) gives A block.
DenseMatrix matrix_in(const Basis& basis, const std::function<Field(const Field&)>& image);
/// basis† basis, for columns of norm 1.
DenseMatrix overlaps_of(const Basis& basis);
/// basis matrix, in blocks of the same sizes.
Basis rotated(const Basis& basis, const DenseMatrix& matrix);

}  // namespace quarry
