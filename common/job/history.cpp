#include "common/job/history.h"

#include <algorithm>

#include "common/job/facts.h"

namespace quarry {

void FieldHistory::add(const v1::Step& step) {
  const auto& times = step.flow().times();
  const double flowed = times.empty() ? 0 : *times.rbegin();
  if (!changes_field(step) || (step.has_flow() && flowed == 0)) return;
  is_in_landau_gauge = step.has_gauge_fix() && step.gauge_fix().gauge() == v1::GaugeFix::GAUGE_LANDAU;
  flow_time += flowed;
  if (!step.has_smear()) return;
  const bool is_spatial = step.smear().directions() == v1::Smear::DIRECTIONS_SPATIAL;
  smearing = std::max(smearing, is_spatial ? Smearing::spatial : Smearing::all_directions);
}

FieldHistory history_before(const v1::Job& job, int step, FieldHistory start) {
  for (int i = 0; i < step; ++i) start.add(job.step(i));
  return start;
}

}  // namespace quarry
