#include "client/analysis/ensemble.h"

#include <algorithm>

namespace quarry::client {

Ensemble::Ensemble(const std::vector<Row>& rows, const Series& series)
    : series_(&series), is_frozen_(!rows.empty() && rows.front().is_frozen) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (series.is_measured(row) && !rows[row].is_repeat) measured_rows_.push_back(row);
  }
  std::ranges::sort(measured_rows_, {}, [&](std::size_t row) { return std::pair(rows[row].replica, rows[row].time); });
  for (const std::size_t row : measured_rows_) timeline_.add(rows[row].replica, rows[row].time);
  if (measured_rows_.empty()) return;
  for (std::size_t element = 0; element < series.width(); ++element) {
    elements_.push_back(average([element](std::span<const double> row) { return row[element]; }));
  }
}

Estimate Ensemble::average(const std::function<double(std::span<const double>)>& number) const {
  return average_by_row([&](std::size_t row) { return number(series_->row(row)); });
}

Estimate Ensemble::average_by_row(const std::function<double(std::size_t)>& number) const {
  const Estimate estimate = gamma_method(chains(number));
  return is_frozen_ ? without_error(estimate) : estimate;
}

std::vector<Replica> Ensemble::chains(const std::function<double(std::size_t)>& number) const {
  return timeline_.replicas([&](std::size_t i) { return number(measured_rows_[i]); });
}

Estimate Ensemble::estimate(const Linearised& function) const {
  if (!function.is_defined()) return kUndefined;
  const Estimate projected = average([&](std::span<const double> row) {
    double deviation = 0;
    for (const auto& [element, slope] : function.gradient)
      deviation += slope * (row[element] - elements_[element].mean);
    return deviation;
  });
  return {function.value, projected.error, projected.tau_int};
}

}  // namespace quarry::client
