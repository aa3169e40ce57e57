#pragma once

#include <cstdint>

#include "quarry/v1/job.pb.h"
#include "quarry/v1/pool.pb.h"

namespace quarry {

/// The peak bytes of a completed job's fields and tables, over all ranks.
std::uint64_t memory_needed(const v1::Job& job, v1::Pool::Device device = v1::Pool::DEVICE_CPU);

}  // namespace quarry
