#include "client/analysis/jackknife.h"

#include <algorithm>
#include <cmath>

namespace quarry::client {
namespace {

constexpr std::size_t kFewestBins = 5;

std::size_t count_bins(const std::vector<const Ensemble*>& observables) {
  double longest = 0.5;
  for (const Ensemble* observable : observables) {
    // The median, since one of many elements always looks slow by chance.
    std::vector<double> times;
    for (const Estimate& element : observable->elements()) {
      if (element.error > 0) times.push_back(element.tau_int);
    }
    std::ranges::sort(times);
    if (!times.empty()) longest = std::max(longest, times[times.size() / 2]);
  }
  constexpr double kMostBins = 200;
  const auto count = static_cast<double>(observables.front()->count());
  return std::max(kFewestBins, static_cast<std::size_t>(std::min(kMostBins, count / (8 * longest))));
}

/// Without the measurements from `first` up to `end`.
Means means_without(const std::vector<const Ensemble*>& observables, std::size_t first, std::size_t end) {
  Means means;
  for (const Ensemble* observable : observables) {
    std::vector<double>& row = means.emplace_back();
    for (const Estimate& element : observable->elements()) row.push_back(element.mean);
    const auto left = static_cast<double>(observable->count() - (end - first));
    for (std::size_t i = first; i < end; ++i) {
      const std::span<const double> values = observable->measurement(i);
      for (std::size_t k = 0; k < row.size(); ++k) row[k] -= (values[k] - observable->elements()[k].mean) / left;
    }
  }
  return means;
}

}  // namespace

std::vector<Estimate> jackknife(const std::vector<const Ensemble*>& observables,
                                const std::function<std::vector<double>(const Means&)>& function) {
  const std::size_t count = observables.front()->count();
  const std::vector<double> values = function(means_without(observables, 0, 0));
  std::vector<double> variances(values.size(), count < kFewestBins ? kUndefined.error : 0);
  const std::size_t bins = count < kFewestBins ? 0 : count_bins(observables);
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const std::vector<double> sample =
        function(means_without(observables, count * bin / bins, count * (bin + 1) / bins));
    for (std::size_t k = 0; k < values.size(); ++k)
      variances[k] += std::pow(sample[k] - values[k], 2) * (bins - 1) / bins;
  }
  std::vector<Estimate> estimates(values.size(), kUndefined);
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (!std::isfinite(values[k])) continue;
    estimates[k].mean = values[k];
    if (std::isfinite(variances[k])) estimates[k].error = std::sqrt(variances[k]);
  }
  return estimates;
}

}  // namespace quarry::client
