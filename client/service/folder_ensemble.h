#pragma once

#include <filesystem>
#include <string>

#include "quarry/v1/jobs.pb.h"

namespace quarry::client {

/// The ensemble in a run's folder, which a job can read without a coordinator. It lists the stored configurations, each
/// with its file's name as its blob. `name` is relative to `base`. Faults throw BadInput.
v1::Ensemble ensemble_in_folder(const std::filesystem::path& base, const std::string& name);

}  // namespace quarry::client
