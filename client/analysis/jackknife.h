// Errors of functions of the means of several observables of one step, by leaving out bins of configurations.
#pragma once

#include "client/analysis/ensemble.h"

namespace quarry::client {

/// For each observable, laid out as a row of its series.
using Means = std::vector<std::vector<double>>;

/// A bin is 8 times the observables' typical tau_int, within 5 to 200 bins. With fewer than 5
/// configurations there is no error, and `tau_int` is always undefined.
std::vector<Estimate> jackknife(const std::vector<const Ensemble*>& observables,
                                const std::function<std::vector<double>(const Means&)>& function);

}  // namespace quarry::client
