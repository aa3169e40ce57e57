// Linear algebra between one right-hand side of a field and a basis of fields that have one each, in double precision.
#pragma once

#include <complex>
#include <span>
#include <vector>

#include "kernels/field/field.h"

namespace quarry {

using Coefficients = std::vector<std::complex<double>>;

/// basis[i]† x. Collective.
Coefficients project(std::span<const Field> basis, const Field& x, int rhs = 0);

/// x += sum of coefficients[i] basis[i]
void add_combination(Field& x, std::span<const Field> basis, const Coefficients& coefficients, int rhs = 0);

}  // namespace quarry
