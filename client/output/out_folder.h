#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "client/output/job_folder.h"
#include "common/system/descriptor.h"

namespace quarry::client {

/// The folder of --out. It belongs to one job, whose id it records, and is written by one command at a time.
/// Faults throw BadInput.
class OutFolder : public JobFolder {
 public:
  /// NAME.out, with the name made safe as one visible file name.
  static std::filesystem::path default_for(const std::string& job_name);

  /// Creates the folder if it does not exist.
  explicit OutFolder(std::filesystem::path path);
  /// Removes what it created, unless a job has claimed it.
  ~OutFolder();
  OutFolder(const OutFolder&) = delete;
  OutFolder& operator=(const OutFolder&) = delete;

  /// Throws if the folder already holds results or state. Call it before a new job is submitted.
  void require_unused() const;
  /// Returns the folder for a local coordinator's state. It is that of an earlier run, or new if the folder is unused.
  std::filesystem::path open_state();
  /// Refuses if the folder holds another job's files.
  void claim(const std::string& job_id);
  /// Keeps the folder although no job has claimed it.
  void keep() { claimed_ = true; }
  /// Undoes claim(), for a job that was refused after all.
  void disclaim() { claimed_ = false; }

 private:
  [[nodiscard]] bool holds_results() const;
  [[nodiscard]] std::string owner() const;
  [[noreturn]] void refuse(const std::string& reason) const;
  void remove_created() const;

  Descriptor lock_;
  /// The folders that this object made, innermost first. They are removed only if they are empty.
  std::vector<std::filesystem::path> created_folders_;
  std::vector<std::filesystem::path> created_contents_;
  bool state_is_open_ = false;
  bool claimed_ = false;
};

}  // namespace quarry::client
