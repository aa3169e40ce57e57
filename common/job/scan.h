// The rules of a scan, apart from those of its rows' jobs. The checks throw BadInput.
#pragma once

#include <string>

#include "quarry/v1/job.pb.h"

namespace quarry {

inline constexpr std::size_t kMostScanRows = 1000;

/// `heading` stands for the scan as a whole.
void check_scan(const v1::Job& heading, std::size_t rows);
/// Of a ScanRow.
void check_set(const std::string& set);
std::string row_name(const std::string& scan, std::size_t row);
/// A message about one row. An empty one stays so.
std::string in_row(std::size_t row, const std::string& text);

}  // namespace quarry
