// Moves configurations between the coordinator's blobs and a pool's ranks, slab by slab. Collective.
#pragma once

#include <string>

#include "kernels/formats/provenance.h"
#include "kernels/gauge/gauge_field.h"
#include "worker/runtime/task_run.h"

namespace quarry::worker {

/// What is learnt of a file as it is read. All ranks have it.
struct LoadedLinks {
  std::string digest;
  std::string fingerprint;
  formats::Provenance provenance;
  bool is_open = false;
};

/// Reads a file in any known format, and verifies all that it states about itself. A damaged file, or one with open
/// boundaries that the job does not know, is an Interruption with Cause::bad_input, whose message has `name`.
LoadedLinks load_links(const TaskRun& run, const std::string& blob, const std::string& name, GaugeField& u);

/// Known to the leader alone.
struct StoredLinks {
  std::string blob;
  std::string digest;
};

/// By default that of stored configurations and checkpoints.
struct FileKind {
  std::string format = "ildg";
  int bits = 64;
};

/// It waits for a coordinator that is away. Links that are not finite fail the task.
StoredLinks store_links(const TaskRun& run, const GaugeField& u, const formats::Provenance& provenance,
                        const FileKind& kind = {});

}  // namespace quarry::worker
