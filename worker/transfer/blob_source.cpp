#include "worker/transfer/blob_source.h"

#include "worker/transfer/in_place.h"

namespace quarry::worker {

BlobSource::BlobSource(const TaskRun& run, const std::string& name)
    : BlobSource(run, run.coordinator->open_blob(name)) {
  blob_->verify();
}

BlobSource::BlobSource(const TaskRun& run, std::shared_ptr<Blob> blob) : run_(run), blob_(std::move(blob)) {
  InPlaceAttempt().tries([&] { file_.emplace(blob_->place(), SharedFile::Use::reading); });
}

void BlobSource::read(std::uint64_t offset, std::span<std::byte> bytes) {
  if (file_ && !InPlaceAttempt().tries([&] { file_->read(offset, bytes); })) file_.reset();
  if (!file_) blob_->read(offset, bytes);
  run_.note_progress();
}

}  // namespace quarry::worker
