// Linear algebra that mixes the right-hand sides of fields, in single or double precision. Matrices are stored column
// by column. solver/block_algebra.h has the forms that algorithms use.
#pragma once

#include <complex>

#include "kernels/field/field.h"
#include "kernels/field/per_rhs.h"

namespace quarry {

/// The most right-hand sides that one launch mixes.
inline constexpr int kMaxBlock = 12;

/// Writes the matrix x† y, or with `upper_only` at least its upper triangle. Each site's term is rounded to a multiple
/// of about 1e-15 bounds[j] and summed as an integer, so bounds[j] must be near or above every |x_i| |y_j|. Collective.
void gram_entries(std::complex<double>* matrix, const Field& x, const Field& y, const Scalars& bounds, bool upper_only);

/// out = x matrix + y. x has at most kMaxBlock right-hand sides. y may be null, and `out` may be x or y.
void multiply_block(Field& out, const Field& x, const std::complex<double>* matrix, const Field* y);

}  // namespace quarry
