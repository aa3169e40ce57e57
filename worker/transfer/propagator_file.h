// Collects propagators in one HDF5 file, and uploads it to the coordinator. Collective.
#pragma once

#include <optional>

#include "kernels/formats/propagator_writer.h"
#include "worker/runtime/task_run.h"

namespace quarry::worker {

class PropagatorFile {
 public:
  /// It fails at once if no scratch file can be made.
  PropagatorFile(const TaskRun& run, const formats::PropagatorDescription& description);

  /// Appends a propagator. They must come in the order [position][mass].
  void add(const Field& propagator);
  /// Uploads the file, and returns its blob on the leader. It retries while the coordinator is unreachable.
  std::string store();

 private:
  const TaskRun& run_;
  /// Only the leader has one.
  std::optional<formats::PropagatorWriter> writer_;
};

}  // namespace quarry::worker
