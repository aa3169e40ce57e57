// Moves fields to and from the order of files, in slabs of whole x-y planes and a few megabytes. Collective.
//
// Sites come with x running fastest. Each site has the numbers of the first field, then those of the second, and so on,
// each as two doubles. If a rank's source or sink throws, the transfer is completed without it, so that no rank is
// left waiting, and then that rank alone throws. All the fields must have the same shape, and be on all sites.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "kernels/field/field.h"

namespace quarry {

using SlabSource = std::function<void(std::span<double>)>;
using SlabSink = std::function<void(std::span<const double>)>;

/// Rank 0 alone calls the source or the sink, with every slab in order.
void scatter_slabs(std::span<Field> fields, const SlabSource& source);
void gather_slabs(std::span<const Field> fields, const SlabSink& sink);

using SlabSourceAt = std::function<void(std::uint64_t first_site, std::span<double>)>;
using SlabSinkAt = std::function<void(std::uint64_t first_site, std::span<const double>)>;

/// Every rank calls the source or the sink, with its share of the slabs. Ranks that partition x or y take their common
/// slabs in turn and exchange the pieces, because a parallel file system is slow for short, interleaved rows.
void scatter_slabs_in_parallel(std::span<Field> fields, const SlabSourceAt& source);
void gather_slabs_in_parallel(std::span<const Field> fields, const SlabSinkAt& sink);

}  // namespace quarry
