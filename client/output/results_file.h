// results.h5, whose layout docs/results.md describes.
#pragma once

#include <filesystem>

#include "client/analysis/summary.h"

namespace quarry::client {

/// Replaces the file whole, or throws and leaves it as it was.
void write_results_file(const std::filesystem::path& path, const Results& results, const Summary& summary,
                        const std::vector<std::string>& warnings = {});
/// Writes a scan's file, which lists the rows. Write the rows' own files, in folders beside it, first.
void write_scan_file(const std::filesystem::path& path, const Study& scan);

/// Throws BadInput if the file is damaged, is something else, or comes from a newer release.
Study read_results_file(const std::filesystem::path& path);

}  // namespace quarry::client
