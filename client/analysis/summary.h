// The mean, error and autocorrelation time of every observable, element by element.
#pragma once

#include <cstddef>
#include <vector>

#include "client/analysis/results.h"

namespace quarry::client {

struct ObservableSummary {
  const Series* series = nullptr;
  /// The configurations on which it was measured.
  std::size_t count = 0;
  /// Each is laid out as a row of the series. Errors and times are NaN where there is too little data.
  std::vector<double> mean;
  std::vector<double> error;
  std::vector<double> tau_int;
};

struct StepSummary {
  const StepSeries* step = nullptr;
  /// Without those that were never measured.
  std::vector<ObservableSummary> observables;
};

using Summary = std::vector<StepSummary>;

/// Streams are replicas. The results are sorted, and outlive their summary.
Summary summarise(const Results& results);

}  // namespace quarry::client
