// Simple facts about a job's status.
#pragma once

#include <string>

#include "common/job/spelling.h"
#include "quarry/v1/jobs.pb.h"

namespace quarry {

/// The state as users see it, such as "succeeded".
inline std::string state_name(v1::JobStatus::State state) { return choice_of(state); }

inline bool has_ended(const v1::JobStatus& status) {
  return status.state() == v1::JobStatus::STATE_SUCCEEDED || status.state() == v1::JobStatus::STATE_FAILED ||
         status.state() == v1::JobStatus::STATE_CANCELLED;
}

}  // namespace quarry
