#include "client/analysis/summary.h"

#include <cstdint>
#include <limits>
#include <numeric>

#include "client/analysis/gamma_method.h"

namespace quarry::client {
namespace {

struct Place {
  std::size_t row;
  std::size_t replica;
  std::uint64_t time;
};

/// Where each measurement lies. Time follows the index, so a missing configuration leaves a gap and does not
/// make neighbours of those around it. Its unit is the measurements' common spacing, such as input.every.
std::vector<Place> places_of(const std::vector<Row>& rows, const Series& series) {
  std::vector<Place> places;
  const Row* first = nullptr;
  std::size_t replicas = 0;
  std::uint64_t spacing = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!series.is_measured(row)) continue;
    if (first == nullptr || first->stream != rows[row].stream) {
      first = &rows[row];
      ++replicas;
    }
    places.push_back({row, replicas - 1, rows[row].index - first->index});
    spacing = std::gcd(spacing, places.back().time);
  }
  if (spacing > 1) {
    for (Place& place : places) place.time /= spacing;
  }
  return places;
}

ObservableSummary summarise(const Series& series, const std::vector<Place>& places) {
  std::vector<Replica> replicas(places.back().replica + 1);
  for (const Place& place : places) {
    replicas[place.replica].resize(place.time + 1, std::numeric_limits<double>::quiet_NaN());
  }
  ObservableSummary summary;
  summary.series = &series;
  summary.count = places.size();
  const std::size_t width = series.width();
  for (std::size_t element = 0; element < width; ++element) {
    for (const Place& place : places) replicas[place.replica][place.time] = series.values[place.row * width + element];
    const Estimate estimate = gamma_method(replicas);
    summary.mean.push_back(estimate.mean);
    summary.error.push_back(estimate.error);
    summary.tau_int.push_back(estimate.tau_int);
  }
  return summary;
}

}  // namespace

Summary summarise(const Results& results) {
  Summary summary;
  for (const StepSeries& step : results.steps) {
    summary.push_back({&step, {}});
    for (const Series& series : step.observables) {
      const std::vector<Place> places = places_of(results.rows, series);
      if (!places.empty()) summary.back().observables.push_back(summarise(series, places));
    }
  }
  return summary;
}

}  // namespace quarry::client
