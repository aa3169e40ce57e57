// The mean, error and autocorrelation time of every observable, element by element, and of what is derived from them.
#pragma once

#include <vector>

#include "client/analysis/quantity.h"
#include "client/analysis/results.h"

namespace quarry::client {

struct StepSummary {
  const StepSeries* step = nullptr;
  /// The observables, without those that were never measured, and then the derived quantities.
  std::vector<Quantity> quantities;
  /// Warnings about the quantities that the job was probably run for, where they are withheld or in doubt.
  std::vector<std::string> warnings{};
};

using Summary = std::vector<StepSummary>;

/// Streams are treated as replicas. The results must be sorted, and must outlive the summary. Nothing is derived unless
/// their job gives the lattice.
Summary summarise(const Results& results);

}  // namespace quarry::client
