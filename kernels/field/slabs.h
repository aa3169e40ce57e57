// Streams fields between their ranks and rank 0, a few megabytes at a time. Collective.
//
// Sites come with x fastest; each has the numbers of the first field, then the second, and so on, as two doubles.
// Only rank 0 calls the function. If it throws, the transfer is completed without it, so that no rank is left
// waiting, and rank 0 alone then throws.
#pragma once

#include <functional>
#include <span>

#include "kernels/field/field.h"

namespace quarry {

using SlabSource = std::function<void(std::span<double>)>;
using SlabSink = std::function<void(std::span<const double>)>;

/// The fields are alike, and on all sites.
void scatter_slabs(std::span<Field> fields, const SlabSource& rhs);
void gather_slabs(std::span<const Field> fields, const SlabSink& sink);

}  // namespace quarry
