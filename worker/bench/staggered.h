// What the rows for staggered quarks share. Collective.
#pragma once

#include "common/job/fit.h"
#include "kernels/dirac/staggered_dslash.h"
#include "kernels/dirac/staggered_operator.h"
#include "worker/bench/bench.h"

namespace quarry::bench {

inline constexpr double kMass = 0.01;
inline constexpr StaggeredAction kHisq{StaggeredAction::Kind::hisq};

inline Needs hisq_needs(int extent = usual_extent()) { return {3, extent, 7000, kMinImprovedLocalExtent}; }

/// The links with which a solve at kMass starts.
LinkFormat usual_format(const StaggeredFermion& d, std::optional<LinkStorage> storage = {});
Field even_noise(const DslashLinks& links, int rhs_count);

double dslash_seconds(const DslashLinks& links, int rhs_count);
/// Returns the time of one CG iteration.
double cg_seconds(StaggeredFermion& d, const LinkFormat& format, int rhs_count);

}  // namespace quarry::bench
