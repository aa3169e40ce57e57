// Streams fields between all ranks and rank 0, in slabs of a few megabytes. Collective.
//
// Sites come with x running fastest. Each site has the numbers of the first field, then those of the second, and so on,
// each as two doubles. Only rank 0 calls the source or the sink. If that throws, the transfer is completed without it,
// so that no rank is left waiting, and then rank 0 alone throws.
#pragma once

#include <functional>
#include <span>

#include "kernels/field/field.h"

namespace quarry {

using SlabSource = std::function<void(std::span<double>)>;
using SlabSink = std::function<void(std::span<const double>)>;

/// All the fields must have the same shape, and be on all sites.
void scatter_slabs(std::span<Field> fields, const SlabSource& source);
void gather_slabs(std::span<const Field> fields, const SlabSink& sink);

}  // namespace quarry
