// Defaults and validation of a job.
#pragma once

#include "quarry/v1/job.pb.h"

namespace quarry {

inline constexpr int kMostInputFiles = 20'000;

/// The job with its defaults filled in and its group spelt as "SU(3)". A second call changes nothing.
/// An input job must already have its lattice, and its globs expanded. Throws BadInput.
v1::Job with_defaults(v1::Job job);

/// Checks a job that has nothing but a name, as the heading of a scan has. Throws BadInput.
void check_job_name(v1::Job job);

}  // namespace quarry
