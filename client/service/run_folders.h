#pragma once

#include <filesystem>
#include <utility>

#include "client/job_file/load_job.h"

namespace quarry::client {

/// What a job can read without a coordinator: the ensemble in the folder of a run. Faults throw BadInput.
class RunFolders final : public Catalogue {
 public:
  /// Names start from the job file's folder.
  explicit RunFolders(std::filesystem::path base) : base_(std::move(base)) {}

  /// Those of its results.h5 that are stored, each with the name of its file as its blob.
  [[nodiscard]] v1::Ensemble ensemble(const std::string& name) const override;
  [[nodiscard]] v1::ListCollectionResponse collection(const v1::ListCollectionRequest& request) const override;
  [[nodiscard]] std::unique_ptr<formats::ByteSource> open(const std::string& blob) const override;

 private:
  std::filesystem::path base_;
};

}  // namespace quarry::client
