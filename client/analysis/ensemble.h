// One observable's measurements as Markov chains, with streams as replicas.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "client/analysis/linearised.h"
#include "client/analysis/results.h"
#include "common/statistics/timeline.h"

namespace quarry::client {

class Ensemble {
 public:
  /// The rows are sorted. The series outlives the ensemble.
  Ensemble(const std::vector<Row>& rows, const Series& series);

  [[nodiscard]] const Series& series() const { return *series_; }
  /// The different configurations on which the observable was measured.
  [[nodiscard]] std::size_t count() const { return measured_rows_.size(); }
  /// Laid out as a row of the series. Empty if it was never measured.
  [[nodiscard]] const std::vector<Estimate>& elements() const { return elements_; }
  /// Their places in the series, in Monte Carlo order.
  [[nodiscard]] const std::vector<std::size_t>& rows() const { return measured_rows_; }
  [[nodiscard]] Linearised mean(std::size_t element) const { return {elements_.at(element).mean, {{element, 1}}}; }

  /// Of a number that is computed from the configuration's place in the series.
  [[nodiscard]] std::vector<Replica> chains(const std::function<double(std::size_t)>& number) const;
  /// Of the mean of a number that is computed from each configuration's row.
  [[nodiscard]] Estimate average(const std::function<double(std::span<const double>)>& number) const;
  /// The same, for a number that is computed from the configuration's place in the series.
  [[nodiscard]] Estimate average_by_row(const std::function<double(std::size_t)>& number) const;
  /// Of a function of the means. Its error is that of the rows' deviations, projected on its gradient.
  [[nodiscard]] Estimate estimate(const Linearised& function) const;

 private:
  const Series* series_;
  std::vector<std::size_t> measured_rows_;
  Timeline timeline_;
  bool is_frozen_;
  std::vector<Estimate> elements_;
};

}  // namespace quarry::client
