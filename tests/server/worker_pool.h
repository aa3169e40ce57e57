#pragma once

#include <string>

#include "quarry/v1/pool.pb.h"

namespace quarry::test {

/// A pool with every field that describe_pool() of quarry-worker sets under `mpirun -n 2`. As in a real one, the id,
/// the name and the instance differ, and the worker is left to choose the grid. It stays whole, so that it gets a task
/// whenever it asks.
inline v1::Pool worker_pool(const std::string& id) {
  v1::Pool pool;
  pool.set_id(id);
  pool.set_name("node-" + id);
  pool.set_instance("first start of " + id);
  pool.set_version(QUARRY_VERSION);
  pool.set_ranks(2);
  pool.set_stays_whole(true);
  pool.set_threads(4);
  pool.set_device(v1::Pool::DEVICE_CPU);
  pool.set_memory_per_rank(8'000'000'000);
  pool.mutable_platform()->set_build("quarry " QUARRY_VERSION " (0123456789ab), AVX2, compiler 12.2.0");
  pool.mutable_platform()->set_device("AMD EPYC 7763 64-Core Processor");
  return pool;
}

}  // namespace quarry::test
