// The one reader of job files: TOML, then the overrides of --set, then the rows of a scan. Faults throw BadInput, whose
// message starts with the line or the override that is at fault.
#pragma once

#include <cstddef>
#include <functional>

#include "common/job_file/places.h"
#include "quarry/v1/jobs.pb.h"

namespace quarry {

/// There is room for the longest list of input files.
inline constexpr std::size_t kLargestJobFile = std::size_t{8} << 20;

/// Receives a job as it was typed, and may change it. A BadInput that it throws gains the place of its key.
using JobResolver = std::function<void(v1::Job&, Places&)>;

/// Calls `resolve` for the job, or for each row of a scan, and returns what it has made of them.
v1::ReadJobResponse read_job_text(const v1::JobText& text, const JobResolver& resolve);

/// Answers Jobs.ReadJob. It opens no file, and leaves an ensemble for SubmitJob to look up.
v1::ReadJobResponse read_job_without_files(const v1::JobText& text);

}  // namespace quarry
