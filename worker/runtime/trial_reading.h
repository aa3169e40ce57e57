// The HDF5 library can crash on a damaged file, and a worker must not fork. So a worker starts its own program again,
// with this option, to read each HDF5 file first.
#pragma once

#include <string>

namespace quarry::worker {

inline constexpr const char* kTrialReadingOption = "--try-reading";

/// Starts the trial, and returns false if it crashed or hung. A file that is merely refused counts as survived.
bool survives_reading(const std::string& path);
/// The trial's own work: it reads the whole file.
void try_reading(const std::string& path);

}  // namespace quarry::worker
