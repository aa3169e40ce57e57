// The few observables, such as the plaquette, by which thermalisation and autocorrelation are judged.
#pragma once

#include <vector>

#include "client/analysis/results.h"

namespace quarry::client {

/// One real number on each configuration.
struct Indicator {
  /// Its name includes the step, as in "plaquette.plaquette".
  Series series;
  bool is_topological = false;
};

/// Returns the indicators that the job has measured.
std::vector<Indicator> indicators_of(const Results& results);

}  // namespace quarry::client
