#pragma once

#include <optional>

#include "worker/runtime/task_run.h"
#include "worker/transfer/shared_file.h"

namespace quarry::worker {

/// A blob as the leader reads it: from the coordinator's own file for as long as it can see that, and otherwise over
/// the connection. Every read reports progress. A reader may fetch a whole file before it yields a link, and the
/// coordinator would otherwise take the task for hung.
class BlobSource : public formats::ByteSource {
 public:
  /// Has the coordinator verify the blob first.
  BlobSource(const TaskRun& run, const std::string& name);
  /// The caller must verify the blob before it uses what it has read.
  BlobSource(const TaskRun& run, std::shared_ptr<Blob> blob);

  [[nodiscard]] std::uint64_t size() const override { return blob_->size(); }
  void read(std::uint64_t offset, std::span<std::byte> bytes) override;

 private:
  const TaskRun& run_;
  std::shared_ptr<Blob> blob_;
  std::optional<SharedFile> file_;
};

}  // namespace quarry::worker
