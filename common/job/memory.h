#pragma once

#include <cstdint>

#include "quarry/v1/job.pb.h"
#include "quarry/v1/pool.pb.h"

namespace quarry {

/// A batch is the number of vectors that a solver takes together. It changes speed and memory, and no bit of a result.
/// More than this would gain little speed.
inline constexpr int kFullBatch = 12;

/// The share of a batch that is of use to a fermion.
int vectors_at_once(const v1::Fermion& fermion, int batch);

/// The peak bytes of a job with defaults's fields and tables, over all ranks.
std::uint64_t memory_needed(const v1::Job& job, v1::Pool::Device device = v1::Pool::DEVICE_CPU, int batch = kFullBatch);

/// The largest batch that leaves a quarter of the pool's memory for halos and for errors of the estimate, or else 1.
int batch_for(const v1::Job& job, const v1::Pool& pool);

}  // namespace quarry
