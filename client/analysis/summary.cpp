#include "client/analysis/summary.h"

#include <toml++/toml.h>

#include <algorithm>
#include <iterator>
#include <optional>

#include "client/analysis/derived.h"

namespace quarry::client {
namespace {

std::optional<std::array<int, 4>> lattice_of(const std::string& job) {
  const toml::table table = toml::parse(job);
  const auto lattice = table[table.contains("generate") ? "generate" : "input"]["lattice"];
  std::array<int, 4> extents{};
  for (std::size_t mu = 0; mu < extents.size(); ++mu) extents[mu] = lattice[mu].value_or(0);
  if (std::ranges::min(extents) <= 0) return std::nullopt;
  return extents;
}

}  // namespace

Summary summarise(const Results& results) {
  const auto extents = lattice_of(results.job);
  Summary summary;
  for (const StepSeries& step : results.steps) {
    std::vector<Ensemble> measured;
    std::vector<Quantity> quantities;
    for (const Series& series : step.observables) {
      Ensemble ensemble(results.rows, series);
      if (ensemble.count() == 0) continue;
      quantities.emplace_back(series.name, series.shape, ensemble.count(), ensemble.elements()).is_complex =
          series.is_complex();
      measured.push_back(std::move(ensemble));
    }
    if (extents) std::ranges::move(derived_from(measured, *extents), std::back_inserter(quantities));
    summary.push_back({&step, std::move(quantities)});
  }
  return summary;
}

}  // namespace quarry::client
