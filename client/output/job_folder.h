#pragma once

#include <filesystem>
#include <utility>
#include <vector>

#include "quarry/v1/result.pb.h"

namespace quarry::client {

/// The names of a job's files.
class JobFolder {
 public:
  static constexpr const char* kResultsName = "results.h5";

  explicit JobFolder(std::filesystem::path path) : path_(std::move(path)) {}

  /// The folder of one row of a scan.
  [[nodiscard]] JobFolder row(std::size_t place) const;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path results_file() const { return path_ / kResultsName; }
  /// Names sort by stream, then index.
  [[nodiscard]] std::filesystem::path configuration_file(const v1::ConfigurationResult& configuration,
                                                         int streams) const;
  /// The path for configuration.steps(step).files(file). Each step has its own folder.
  [[nodiscard]] std::filesystem::path saved_file(const v1::ConfigurationResult& configuration, int streams, int step,
                                                 int file) const;
  /// Lists the existing files whose names saved_file() could have given.
  [[nodiscard]] std::vector<std::filesystem::path> saved_files() const;

 protected:
  static constexpr const char* kConfigurationsName = "configurations";
  static constexpr const char* kSavedName = "saved";

  std::filesystem::path path_;
};

}  // namespace quarry::client
