// The smearing, flow and gauge fixing that a configuration has had. They decide what may be derived from a measurement.
#pragma once

#include "quarry/v1/job.pb.h"

namespace quarry {

struct FieldHistory {
  enum class Smearing { none, spatial, all_directions };

  Smearing smearing = Smearing::none;
  /// The total time of all its flows.
  double flow_time = 0;
  bool is_in_landau_gauge = false;

  /// Wilson loops fall with the static potential only if no link reaches beyond its own time slice.
  [[nodiscard]] bool has_transfer_matrix() const { return smearing != Smearing::all_directions && flow_time == 0; }

  bool operator==(const FieldHistory&) const = default;
};

/// The history of the field that the step with this index sees. `start` is the history of the job's input.
FieldHistory history_before(const v1::Job& job, int step, FieldHistory start = {});

}  // namespace quarry
