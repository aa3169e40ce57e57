// Whether a completed job can run on a pool.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "quarry/v1/job.pb.h"
#include "quarry/v1/pool.pb.h"

namespace quarry {

/// The pool's own grid or, if it has none, the one with the least surface, cutting t before z, y and x.
/// An extent that is cut has even parts, so an odd one stays whole. Throws BadInput if the grid does not cut the
/// lattice so, or if none does.
std::array<int, 4> grid_for(const std::array<int, 4>& extents, const v1::Pool& pool);

/// The peak bytes of fields and tables, over all ranks.
std::uint64_t memory_needed(const v1::Job& job, v1::Pool::Device device = v1::Pool::DEVICE_CPU);

/// Why the pool cannot run the job, for a person; nothing if it can.
std::optional<std::string> why_unfit(const v1::Job& job, const v1::Pool& pool);

}  // namespace quarry
