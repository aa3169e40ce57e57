// Moves configurations between the coordinator's blobs and a pool's ranks, slab by slab. Collective.
#pragma once

#include <string>

#include "kernels/formats/provenance.h"
#include "kernels/gauge/gauge_field.h"
#include "worker/runtime/task_run.h"

namespace quarry::worker {

/// What reading a file has found out about it. It is valid on every rank.
struct LoadedLinks {
  std::string digest;
  std::string fingerprint;
  formats::Provenance provenance;
  bool is_open = false;
};

/// Reads a file in any known format, and verifies all that it states about itself. A damaged file, or one with open
/// boundaries that the job does not support, throws an Interruption with Cause::bad_input, whose message has `name`.
LoadedLinks load_links(const TaskRun& run, const std::string& blob, const std::string& name, GaugeField& u);

/// Where a configuration was stored. It is valid only on the leader.
struct StoredLinks {
  std::string blob;
  std::string digest;
};

/// A file's format and precision. The default is that of stored configurations and checkpoints.
struct FileKind {
  std::string format = "ildg";
  int bits = 64;
};

/// Uploads the links, and retries while the coordinator is unreachable. Links that are not finite fail the task.
StoredLinks store_links(const TaskRun& run, const GaugeField& u, const formats::Provenance& provenance,
                        const FileKind& kind = {});

}  // namespace quarry::worker
