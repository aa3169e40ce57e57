// Reads a job file, finds the files that it names, and fills in its defaults.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernels/formats/byte_source.h"
#include "quarry/v1/jobs.pb.h"

namespace quarry::client {

struct LoadedJob {
  /// Completed. That of a scan has only a name.
  v1::Job job;
  /// The local path of each file that the job names.
  std::map<std::string, std::filesystem::path> files;
  /// The blob of each that lies in a collection instead.
  std::map<std::string, std::string> blobs{};
  std::vector<v1::ScanRow> scan{};
  /// As in SubmitJobRequest.
  std::map<std::string, v1::Ensemble> folders{};

  /// Those of a scan's rows, or else the one job.
  [[nodiscard]] std::vector<v1::Job> jobs() const;
};

/// Where ensembles and collections are found.
class Catalogue {
 public:
  virtual ~Catalogue() = default;
  [[nodiscard]] virtual v1::Ensemble ensemble(const std::string& id_or_name) const = 0;
  [[nodiscard]] virtual v1::ListCollectionResponse collection(const v1::ListCollectionRequest& request) const = 0;
  [[nodiscard]] virtual std::unique_ptr<formats::ByteSource> open(const std::string& blob) const = 0;
};

/// It is called only for an ensemble or a collection.
using CatalogueSource = std::function<const Catalogue&()>;

/// `overrides` are the texts of --set, such as "generate.beta=6.1". Of a configuration, only the header is read.
/// Throws BadInput or formats::BadFile.
LoadedJob load_job(const std::filesystem::path& file, const std::vector<std::string>& overrides,
                   const CatalogueSource& catalogue = {});

}  // namespace quarry::client
