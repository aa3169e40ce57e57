#include "client/output/out_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <system_error>
#include <utility>

#include "client/output/text.h"
#include "common/job/bad_input.h"
#include "common/rpc/file_digests.h"
#include "common/system/atomic_file.h"

namespace quarry::client {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOwnerName = "quarry_job_id";
constexpr const char* kStateName = "state";

bool holds_anything(const fs::path& path) {
  return fs::exists(path) && !(fs::is_directory(path) && fs::is_empty(path));
}

}  // namespace

fs::path OutFolder::default_for(const std::string& job_name) {
  std::string name = printable(job_name);
  std::ranges::replace_if(name, [](char letter) { return letter == '/' || letter == '?'; }, '_');
  if (name.empty() || name[0] == '.' || name[0] == '-') name.insert(0, 1, '_');
  return name + ".out";
}

OutFolder::OutFolder(fs::path path) : JobFolder(std::move(path)) {
  std::error_code error;
  for (fs::path folder = path_; !folder.empty() && fs::symlink_status(folder, error).type() == fs::file_type::not_found;
       folder = folder.parent_path()) {
    created_folders_.push_back(folder);
  }
  fs::create_directories(path_, error);
  if (!error && ::access(path_.c_str(), R_OK | W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) {
    remove_created();
    refuse(fmt::format("cannot be written as a folder ({})", error.message()));
  }
  lock_.reset(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_.try_lock()) refuse("is in use by another quarry command");
}

OutFolder::~OutFolder() {
  if (!claimed_) remove_created();
}

void OutFolder::require_unused() const {
  if (holds_results() || holds_anything(path_ / kStateName)) {
    refuse(owner().empty() ? "already holds results, configurations or state" : "holds the results of job " + owner());
  }
}

fs::path OutFolder::open_state() {
  fs::path state = path_ / kStateName;
  // A local run creates one of these first.
  if (!fs::exists(state / "server.log") && !fs::exists(state / "blobs" / FileDigests::kName)) require_unused();
  if (fs::create_directory(state)) created_contents_.push_back(state);
  state_is_open_ = true;
  return state;
}

void OutFolder::claim(const std::string& job_id) {
  if (owner() != job_id) {
    if (holds_results() || !state_is_open_) require_unused();
    if (!fs::exists(path_ / kOwnerName)) created_contents_.push_back(path_ / kOwnerName);
    AtomicFile file(path_ / kOwnerName);
    file.write(job_id + '\n');
    file.commit();
  }
  claimed_ = true;
}

bool OutFolder::holds_results() const {
  return holds_anything(results_file()) || holds_anything(path_ / kConfigurationsName) ||
         holds_anything(path_ / kSavedName) || holds_anything(row(0).path());
}

std::string OutFolder::owner() const {
  std::string id;
  std::ifstream(path_ / kOwnerName) >> id;
  return id;
}

void OutFolder::refuse(const std::string& reason) const {
  throw BadInput(fmt::format("{} {}; choose another folder with --out", path_.string(), reason));
}

void OutFolder::remove_created() const {
  std::error_code ignored;
  for (const fs::path& content : created_contents_) fs::remove_all(content, ignored);
  for (const fs::path& folder : created_folders_) ::rmdir(folder.c_str());
}

}  // namespace quarry::client
