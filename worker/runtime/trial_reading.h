// A worker may not fork, so it starts its own program to meet a damaged HDF5 file first.
#pragma once

#include <string>

namespace quarry::worker {

inline constexpr const char* kTrialReadingOption = "--try-reading";

/// Whether that program has ended by itself, whatever it thought of the file.
bool survives_reading(const std::string& path);
/// What that program does.
void try_reading(const std::string& path);

}  // namespace quarry::worker
