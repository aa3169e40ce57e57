#pragma once

#include <string>
#include <vector>

#include "client/analysis/summary.h"

namespace quarry::client {

/// The summaries and warnings of a study. The study must outlive the report.
struct Report {
  explicit Report(const Study& analysed);

  const Study& study;
  /// There is one summary and one list of diagnoses for each of the study's jobs.
  std::vector<Summary> summaries;
  std::vector<std::vector<std::string>> diagnoses;
  /// All diagnoses, each labelled with its row in a scan, followed by any disagreements between rows.
  std::vector<std::string> warnings;
};

}  // namespace quarry::client
