// The memory that a job with defaults needs: its gauge field and tables, plus the largest scratch of an update or step.
#pragma once

#include <cstdint>

#include "quarry/v1/job.pb.h"
#include "quarry/v1/pool.pb.h"

namespace quarry {

/// A batch is the number of right-hand sides that a solver takes at once. It changes speed and memory, but no bit of a
/// result. A larger batch than this would gain little speed.
inline constexpr int kFullBatch = 12;

/// The number of right-hand sides that this fermion's solver takes at once, which is at most `batch`.
int vectors_at_once(const v1::Fermion& fermion, int batch);

/// The peak bytes of the job's fields and tables, summed over all ranks. It leaves out halos.
std::uint64_t memory_needed(const v1::Job& job, v1::Pool::Device device = v1::Pool::DEVICE_CPU, int batch = kFullBatch);

/// Whether this batch leaves a quarter of the pool's memory for halos and for errors of the estimate.
bool has_room_for(const v1::Job& job, const v1::Pool& pool, int batch);
/// The largest batch for which the pool has room, or else 1.
int batch_for(const v1::Job& job, const v1::Pool& pool);

}  // namespace quarry
