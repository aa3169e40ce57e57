// What to draw of a report. `names` are as for Selection; without any, the main quantities are drawn. Throws BadInput.
#pragma once

#include "client/analysis/report.h"
#include "client/plot/panel.h"

namespace quarry::client {

/// Plots a single number against Monte Carlo time, and an array's means against its last index.
std::vector<Panel> job_panels(const Report& report, const std::vector<std::string>& names);

/// Plots each number against the key `abscissa`. If that is empty, the first key that varies is taken, and numeric keys
/// are preferred.
std::vector<Panel> scan_panels(const Report& report, const std::vector<std::string>& names,
                               const std::string& abscissa);

}  // namespace quarry::client
