#include "client/analysis/derived.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <string_view>

#include "client/analysis/baryon.h"
#include "client/analysis/flow_scales.h"
#include "client/analysis/loops.h"

namespace quarry::client {
namespace {

using Values = std::span<const double>;

std::vector<Quantity> polyakov_moments(const Ensemble& loop, double spatial_volume) {
  const auto modulus_of = [](Values row) { return std::hypot(row[0], row[1]); };
  const Estimate modulus = loop.average(modulus_of);
  // The squared deviation is also the variance's projection on its gradient, but for a constant.
  const Estimate susceptibility =
      loop.average([&](Values row) { return spatial_volume * std::pow(modulus_of(row) - modulus.mean, 2); });
  return {Quantity("polyakov_modulus", {}, loop.count(), {modulus}),
          Quantity("polyakov_susceptibility", {}, loop.count(), {loop.count() > 1 ? susceptibility : kUndefined})};
}

Quantity topological_susceptibility(const Ensemble& charge, double volume) {
  std::vector<Estimate> elements(charge.series().width());
  for (std::size_t i = 0; i < elements.size(); ++i) {
    elements[i] = charge.average([&](Values row) { return row[i] * row[i] / volume; });
  }
  return {"topological_susceptibility", charge.series().shape, charge.count(), elements};
}

/// V (<c^2> - <c>^2). The square of a mean is too large by that of its error, which is added back.
Quantity disconnected_susceptibility(const Ensemble& condensate, const Ensemble& square, double volume) {
  const Estimate mean = condensate.elements().front();
  const Estimate susceptibility = square.average_by_row([&](std::size_t row) {
    // Linear in the configuration's two numbers, with the function's own value and gradient at their means.
    const double tangent = mean.mean * (2 * condensate.series().row(row)[0] - mean.mean);
    return volume * (square.series().row(row)[0] - tangent + mean.error * mean.error);
  });
  return {"susceptibility", {}, square.count(), {susceptibility}};
}

}  // namespace

std::vector<Quantity> derived_from(std::span<const Ensemble> observables, const std::array<int, 4>& extents) {
  const auto find = [&](std::string_view name, std::size_t axes, bool complex = false) -> const Ensemble* {
    const auto found = std::ranges::find_if(observables, [&](const Ensemble& observable) {
      const Series& series = observable.series();
      return series.name == name && series.shape.size() == axes && series.is_complex() == complex;
    });
    return found == observables.end() ? nullptr : &*found;
  };
  std::vector<Quantity> derived;
  const auto add = [&](std::vector<Quantity> more) { std::ranges::move(more, std::back_inserter(derived)); };
  const double spatial_volume = static_cast<double>(extents[0]) * extents[1] * extents[2];

  if (const Ensemble* loops = find("all_planes", 2)) derived.push_back(creutz_ratios(*loops));
  if (const Ensemble* loops = find("space_time", 2)) add(static_potential(*loops, extents));
  if (const Ensemble* loop = find("polyakov", 0, true)) add(polyakov_moments(*loop, spatial_volume));

  const Ensemble* times = find("times", 1);
  const Ensemble* density = find("e_clover", 1);
  if (times != nullptr && density != nullptr && times->series().shape == density->series().shape) {
    std::vector<double> values(times->elements().size());
    std::ranges::transform(times->elements(), values.begin(), &Estimate::mean);
    add(flow_scales(values, *density));
  }
  if (const Ensemble* charge = find("topological_charge", 1)) {
    derived.push_back(topological_susceptibility(*charge, spatial_volume * extents[3]));
  }
  const Ensemble* condensate = find("condensate", 0);
  const Ensemble* square = find("condensate_squared", 0);
  if (condensate != nullptr && square != nullptr && square->count() > 0 && square->count() == condensate->count()) {
    derived.push_back(disconnected_susceptibility(*condensate, *square, spatial_volume * extents[3]));
  }
  for (const std::size_t axes : {1, 2}) {
    const Ensemble* midpoint = find("midpoint", axes);
    const Ensemble* pion = find("pion", axes);
    if (midpoint != nullptr && pion != nullptr) add(residual_mass(*midpoint, *pion));
  }
  const std::array baryon{find("q2", 1), find("momenta", 1), find("two_point", 2), find("electric", 3),
                          find("magnetic", 3)};
  if (std::ranges::count(baryon, nullptr) == 0) {
    add(form_factors({*baryon[0], *baryon[1], *baryon[2], *baryon[3], *baryon[4]}, extents));
  }
  return derived;
}

}  // namespace quarry::client
