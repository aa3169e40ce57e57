// Reads a job file, finds the files that it names, and fills in its defaults.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "quarry/v1/job.pb.h"

namespace quarry::client {

struct LoadedJob {
  /// Completed.
  v1::Job job;
  /// The local path of each file that the job names.
  std::map<std::string, std::filesystem::path> files;
};

/// `overrides` are the texts of --set, such as "generate.beta=6.1". Of a configuration, only the header is read.
/// Throws BadInput or formats::BadFile.
LoadedJob load_job(const std::filesystem::path& file, const std::vector<std::string>& overrides);

}  // namespace quarry::client
