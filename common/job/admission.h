// Refuses new jobs that could run, but would give wrong numbers. A job that is stored already goes on, so that no chain
// is lost to a rule that is younger than it.
#pragma once

#include <string>

#include "quarry/v1/job.pb.h"

namespace quarry {

/// As with_defaults(), for a job that is submitted. Throws BadInput.
v1::Job admitted(const v1::Job& job);

/// Throws BadInput if a completed chain would average in the field that it starts from, without having been told to.
void require_thermalisation(const v1::Generate& generate);

/// Throws BadInput if this step of a job with defaults gives wrong numbers.
void require_sound_step(const v1::Job& job, int step);

/// Throws BadInput unless the job can do all its work on this file, which has open boundaries.
void require_open_boundaries_known(const v1::Job& job, const std::string& file);

}  // namespace quarry
