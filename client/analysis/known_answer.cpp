#include "client/analysis/known_answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace quarry::client {

const char* const kKnownJob = R"(name = "doctor"
[generate]
lattice = [8, 8, 8, 8]
beta = 6.0
thermalize = 0
configurations = 2
separation = 50
[[step]]
kind = "random_gauge"
[[step]]
kind = "plaquette"
[[step]]
kind = "invert"
fermion = { action = "staggered", mass = 0.25 }
)";

namespace {

/// tr M^-1(0, 0) = (3 / V) sum over p of 2m / (4 m^2 + 4 sum of sin^2 p_mu), antiperiodic in time.
double free_trace() {
  constexpr int kSites = kKnownExtent * kKnownExtent * kKnownExtent * kKnownExtent;
  constexpr double kMass = 0.25;
  double sum = 0;
  for (int mode = 0; mode < kSites; ++mode) {
    double squares = kMass * kMass;
    for (int mu = 0, rest = mode; mu < 4; ++mu, rest /= kKnownExtent) {
      squares +=
          std::pow(std::sin(std::numbers::pi * (2 * (rest % kKnownExtent) + (mu == 3 ? 1 : 0)) / kKnownExtent), 2);
    }
    sum += kMass / (2 * squares);
  }
  return 3 * sum / kSites;
}

struct Expected {
  const char* step;
  const char* observable;
  std::size_t row;
  double value;
  double tolerance;
};

double measured(const Results& results, const Expected& where) {
  const auto step = std::ranges::find(results.steps, where.step, &StepSeries::name);
  if (step == results.steps.end() || where.row >= results.rows.size()) return NAN;
  const auto series = std::ranges::find(step->observables, where.observable, &Series::name);
  return series == step->observables.end() ? NAN : series->row(where.row)[0];
}

}  // namespace

std::optional<std::string> fault_in_known_job(const Results& results) {
  // One configuration's plaquette scatters by 0.002 about the published mean.
  for (const Expected& expected :
       {Expected{"plaquette", "plaquette", 0, 1, 1e-13}, Expected{"invert", "trace", 0, free_trace(), 1e-9},
        Expected{"plaquette", "plaquette", 1, 0.5937, 0.012}}) {
    const double value = measured(results, expected);
    if (std::abs(value - expected.value) <= expected.tolerance) continue;
    return fmt::format("the {} of configuration {} is {}, and should be {}", expected.observable, expected.row, value,
                       expected.value);
  }
  return std::nullopt;
}

}  // namespace quarry::client
