// The error of the mean of Markov chains, by the Gamma method (Wolff, hep-lat/0306017).
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

namespace quarry {

/// One chain's measurements, equally spaced in Monte Carlo time. NaN marks one that is missing.
using Replica = std::vector<double>;

/// With fewer measurements, over all replicas, an error would say little.
constexpr std::size_t kFewestForError = 5;

/// Each is NaN where there is too little data.
struct Estimate {
  double mean;
  double error;
  /// It is in units of the spacing. Independent data give 1/2, and it is never less.
  double tau_int;
};

constexpr Estimate kUndefined = {std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::quiet_NaN(),
                                 std::numeric_limits<double>::quiet_NaN()};

inline Estimate without_error(const Estimate& estimate) {
  return {estimate.mean, kUndefined.error, kUndefined.tau_int};
}

/// If the replicas' means disagree far beyond the error, the error is raised to their scatter. It takes O(N W) time for
/// N measurements and a window of W.
Estimate gamma_method(std::span<const Replica> replicas);

}  // namespace quarry
