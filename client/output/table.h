// What the commands print for people.
#pragma once

#include <string>
#include <vector>

#include "client/analysis/report.h"

namespace quarry::client {

std::string results_table(const Results& results, const Summary& summary);
/// A line for each job, and a column for each number that `names` select, or else for the main ones.
std::string scan_table(const Report& report, const std::vector<std::string>& names);
std::string status_table(const v1::JobStatus& status);
std::string rows_table(const v1::GetJobResponse& scan);
/// The rows of scans are left out.
std::string jobs_table(const std::vector<v1::JobStatus>& jobs);
std::string ensembles_table(const std::vector<v1::Ensemble>& ensembles);
std::string pools_table(const v1::ListPoolsResponse& pools);

}  // namespace quarry::client
