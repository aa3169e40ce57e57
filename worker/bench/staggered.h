// What the rows for staggered quarks share. Collective.
#pragma once

#include "common/job/fit.h"
#include "kernels/dirac/staggered.h"
#include "kernels/dirac/staggered_operator.h"
#include "worker/bench/bench.h"

namespace quarry::bench {

inline constexpr double kMass = 0.01;
inline constexpr StaggeredAction kHisq{StaggeredAction::Kind::hisq};

inline Needs hisq_needs(int extent = usual_extent()) { return {3, extent, 7000, kLeastImprovedPart}; }

LinkForm usual_form(std::optional<Storage> storage = {});
Field even_noise(const DslashLinks& hop, int sources);

double hop_seconds(const DslashLinks& hop, int sources);
/// Of one iteration.
double cg_seconds(StaggeredOperator& d, const LinkForm& form, int sources);

}  // namespace quarry::bench
