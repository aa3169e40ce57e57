// From a TOML table to the Job message, by reflection alone: a new key or kind needs no code here.
#pragma once

#include <toml++/toml.h>

#include "common/job_file/places.h"
#include "quarry/v1/job.pb.h"

namespace quarry {

/// The job as it was typed, with no defaults. Notes each key in `places`, also the key of a BadInput that it throws.
v1::Job read_job(const toml::table& table, Places& places);

}  // namespace quarry
