// Chains whose means and autocorrelations are known.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <stdexcept>

#include "client/analysis/summary.h"
#include "tests/client/sample_results.h"

namespace quarry::client {

/// A stationary AR(1) series with mean 0, variance 1 and rho(t) = a^t.
inline Replica autoregressive(std::size_t length, double a, std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  Replica series{normal(random)};
  while (series.size() < length) series.push_back(a * series.back() + std::sqrt(1 - a * a) * normal(random));
  return series;
}

inline double exact_tau(double a) { return (1 + a) / (2 * (1 - a)); }

/// A job with the one step "step", whose configurations are shared out among the streams in blocks.
inline Results synthetic(std::size_t count, const std::function<void(v1::StepResult&, std::size_t)>& observe,
                         const std::string& lattice = "[16, 16, 16, 16]", std::size_t streams = 1) {
  Results results;
  results.job = "[generate]\nlattice = " + lattice;
  for (std::size_t i = 0; i < count; ++i) {
    v1::ConfigurationResult configuration;
    configuration.set_stream(i / (count / streams));
    configuration.set_index(i % (count / streams));
    configuration.set_update(configuration.index());
    observe(add_step(configuration, "step"), i);
    results.add(configuration);
  }
  return results;
}

inline Quantity named(const Summary& summary, const std::string& name) {
  const std::vector<Quantity>& all = summary.at(0).quantities;
  const auto found = std::ranges::find(all, name, &Quantity::name);
  if (found == all.end()) throw std::out_of_range(name);
  return *found;
}

/// A flow whose t^2 E is `curve` times each configuration's factor. The charge alternates between 1 and -3.
inline Results flow_results(const std::vector<double>& times, const std::function<double(double)>& curve,
                            const Replica& factors = {1}) {
  return synthetic(factors.size(), [&](v1::StepResult& step, std::size_t i) {
    const std::vector shape = {static_cast<std::uint32_t>(times.size())};
    std::vector<double> density = times;
    for (double& t : density) t = t == 0 ? 2 : factors[i] * curve(t) / (t * t);
    measure(step, "times", times, shape);
    measure(step, "e_plaquette", density, shape);
    measure(step, "e_clover", density, shape);
    measure(step, "topological_charge", std::vector(times.size(), i % 2 == 0 ? 1.0 : -3.0), shape);
  });
}

inline std::vector<double> times_to(double last, double spacing) {
  std::vector<double> times(std::lround(last / spacing) + 1);
  for (std::size_t i = 0; i < times.size(); ++i) times[i] = spacing * static_cast<double>(i);
  return times;
}

}  // namespace quarry::client
