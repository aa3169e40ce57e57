// Linear algebra on double-precision fields of one shape, for each of their sources apart. It knows nothing of colour.
// Whatever returns numbers is collective.
#pragma once

#include <vector>

#include "kernels/lattice/field.h"

namespace quarry {

/// One number for each source.
using Numbers = std::vector<double>;

inline constexpr int kMostSources = 24;

Numbers norm2(const Field& x);
/// Re x† y
Numbers real_dot(const Field& x, const Field& y);

/// y += a x; returns |y|^2.
Numbers axpy_norm2(Field& y, const Numbers& a, const Field& x);
/// y = a x + b y, with the same factors for all sources.
void axpby(Field& y, double a, const Field& x, double b);
/// x += alpha p, then p = r + beta p, in one pass.
void advance(Field& x, Field& p, const Field& r, const Numbers& alpha, const Numbers& beta);

/// |x|^2 on each time slice, over all sources.
std::vector<double> norm2_by_time(const Field& x);
/// |x|^2 on the sites of each label from 0 to count - 1; see Lattice::tabulate.
std::vector<double> norm2_by_label(const Field& x, const int* labels, int count);

}  // namespace quarry
