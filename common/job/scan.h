// The rules of a scan, apart from those of its rows' jobs. The checks throw BadInput.
#pragma once

#include <string>

#include "quarry/v1/job.pb.h"

namespace quarry {

inline constexpr std::size_t kMostScanRows = 1000;

/// `heading` is the job that stands for the whole scan, and may have only a name.
void check_scan(const v1::Job& heading, std::size_t rows);
/// Checks ScanRow.set, the JSON object of the keys that a row overrides.
void check_set(const std::string& set);
std::string row_name(const std::string& scan, std::size_t row);
/// Puts the row's number before a message. An empty message stays empty.
std::string in_row(std::size_t row, const std::string& text);

}  // namespace quarry
