// Whether a job with defaults can run on a pool.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "quarry/v1/job.pb.h"
#include "quarry/v1/pool.pb.h"

namespace quarry {

/// A halo comes from the next rank alone, and asqtad and HISQ reach three sites.
inline constexpr int kMinImprovedLocalExtent = 4;

struct LatticeShape {
  std::array<int, 4> extents;
  /// Of an extent that is cut.
  int min_local_extent = 2;
};

LatticeShape shape_of(const v1::Job& job);

/// The pool's own grid or, if it has none, the one with the least surface, cutting t before z, y and x.
/// An extent that is cut has even parts, so an odd one stays whole. Throws BadInput if the grid does not cut the
/// lattice so, or if none does.
std::array<int, 4> grid_for(const LatticeShape& shape, const v1::Pool& pool);

/// Why the pool cannot run the job, for a person; nothing if it can.
std::optional<std::string> why_unfit(const v1::Job& job, const v1::Pool& pool);

/// A text that is equal only for jobs that fit the same pools.
std::string needs_of(const v1::Job& job);

}  // namespace quarry
