#include "common/job/scan.h"

#include <nlohmann/json.hpp>

#include "common/job/defaults.h"
#include "common/job/refuse.h"

namespace quarry {

void check_scan(const v1::Job& heading, std::size_t rows) {
  if (rows > kMostScanRows) refuse("scan", "must have at most {} rows, not {}", kMostScanRows, rows);
  v1::Job rest = heading;
  rest.clear_name();
  if (rest.ByteSizeLong() > 0) refuse("scan", "has whole jobs in its rows, so its own job has only a name");
  check_job_name(heading);
}

void check_set(const std::string& set) {
  constexpr std::size_t kLongestSet = 16 << 10;
  constexpr int kDeepest = 16;
  if (set.size() > kLongestSet) refuse("scan", "must have at most {} bytes in a row's keys and values", kLongestSet);
  const auto shallow = [&](int depth, auto /*event*/, auto& /*value*/) {
    if (depth > kDeepest) refuse("scan", "must have no value that is nested more than {} deep", kDeepest);
    return true;
  };
  if (!nlohmann::json::parse(set, shallow, false).is_object()) refuse("scan", "must have a JSON object as a row's set");
}

std::string row_name(const std::string& scan, std::size_t row) { return fmt::format("{}.{}", scan, row); }

std::string in_row(std::size_t row, const std::string& text) {
  return text.empty() ? text : fmt::format("row {}: {}", row, text);
}

}  // namespace quarry
