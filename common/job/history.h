// What has been done to a configuration, which decides what may be derived from a measurement on it.
#pragma once

#include "quarry/v1/job.pb.h"

namespace quarry {

struct FieldHistory {
  enum class Smearing { none, spatial, all_directions };

  Smearing smearing = Smearing::none;
  /// Of all its flows together.
  double flow_time = 0;
  bool is_in_landau_gauge = false;

  /// Wilson loops fall with the static potential only if no link reaches beyond its own time slice.
  [[nodiscard]] bool has_transfer_matrix() const { return smearing != Smearing::all_directions && flow_time == 0; }

  bool operator==(const FieldHistory&) const = default;
};

/// Of the field that the step at this place sees. `start` is that of the job's configurations.
FieldHistory history_before(const v1::Job& job, int step, FieldHistory start = {});

}  // namespace quarry
