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
  /// The job with its defaults. For a scan it has only a name.
  v1::Job job;
  /// The local path of each file that the job names.
  std::map<std::string, std::filesystem::path> files;
  /// The blob of each file that lies in a collection instead.
  std::map<std::string, std::string> blobs{};
  std::vector<v1::ScanRow> scan{};
  /// As in SubmitJobRequest.
  std::map<std::string, v1::Ensemble> folders{};

  /// The jobs of a scan's rows, or else the one job.
  [[nodiscard]] std::vector<v1::Job> jobs() const;
};

/// Where ensembles and collections are found. A function is empty if there is no such place.
struct Catalogue {
  std::function<v1::Ensemble(const std::string& id_or_name)> ensemble{};
  std::function<v1::ListCollectionResponse(const v1::ListCollectionRequest&)> collection{};
  /// Opens a file of a collection.
  std::function<std::unique_ptr<formats::ByteSource>(const std::string& blob)> open{};
};

/// `overrides` are the arguments of --set, such as "generate.beta=6.1". Throws BadInput if the file cannot be read.
v1::JobText job_text_in(const std::filesystem::path& file, const std::vector<std::string>& overrides = {});
/// Reads a file that holds a serialised JobText, as the Python package writes it.
v1::JobText job_message_in(const std::filesystem::path& file, const std::vector<std::string>& overrides);

/// Paths are relative to the job file, or to the working directory if there is none. Only the header of a configuration
/// is read. Throws BadInput or formats::BadFile.
LoadedJob load_job(const v1::JobText& text, const Catalogue& catalogue = {});

}  // namespace quarry::client
