// Propagators on their way to the coordinator, as one HDF5 file. Collective.
#pragma once

#include <optional>

#include "kernels/formats/propagator_writer.h"
#include "worker/runtime/task_run.h"

namespace quarry::worker {

class PropagatorFile {
 public:
  /// It fails at once if no scratch file can be made.
  PropagatorFile(const TaskRun& run, const formats::PropagatorDescription& description);

  /// Position by position, and for each mass by mass.
  void add(const Field& propagator);
  /// Returns the blob, on the leader. It waits for a coordinator that is away.
  std::string store();

 private:
  const TaskRun& run_;
  /// On the leader.
  std::optional<formats::PropagatorWriter> writer_;
};

}  // namespace quarry::worker
