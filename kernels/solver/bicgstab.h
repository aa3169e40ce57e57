// BiCGStab (van der Vorst, 1992) for all sources of a field together, each with its own scalars. They are real, which
// costs little where the spectrum is its own conjugate, as a Wilson operator's is. Collective.
#pragma once

#include <functional>

#include "kernels/solver/conjugate_gradient.h"

namespace quarry {

/// As DslashLinks::apply.
using LinearOperator = std::function<void(Field& out, const Field& in, const Epilogue& epilogue)>;

/// Returns an x that brings each active source's recursive |r - A x|^2 down to its goal, and uses up r. A source that
/// breaks down or stagnates gets 0, so the caller must check, and have another way.
Field bicgstab(const LinearOperator& a, Field& r, const Numbers& goals, RhsMask active, Effort& effort,
               const Progress& progress);

}  // namespace quarry
