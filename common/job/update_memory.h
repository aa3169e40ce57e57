#pragma once

#include <cstdint>

#include "common/job/site_bytes.h"
#include "quarry/v1/job.pb.h"

namespace quarry {

/// The peak bytes for each site that a sweep or an HMC trajectory allocates beside the chain's gauge field. It is 0 for
/// a job that does not generate.
std::uint64_t update_scratch(const v1::Job& job, const SiteBytes& bytes);

}  // namespace quarry
