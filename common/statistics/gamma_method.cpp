#include "common/statistics/gamma_method.h"

#include <algorithm>
#include <cmath>

namespace quarry {
namespace {

/// The assumed ratio of the slowest mode's time to tau_int. It is the default of pyerrors, as is the widest window.
constexpr double kS = 2;

/// The mean is origin + shift. The origin is one of the measurements, so a common offset costs no digits.
struct Centre {
  double origin = kUndefined.mean;
  double shift = 0;
  /// The largest distance from the origin.
  double spread = 0;
  std::size_t count = 0;
};

Centre centre_of(std::span<const Replica> replicas) {
  Centre centre;
  long double sum = 0;
  for (const Replica& replica : replicas) {
    for (const double value : replica) {
      if (std::isnan(value)) continue;
      if (centre.count++ == 0) centre.origin = value;
      sum += value - centre.origin;
      centre.spread = std::max(centre.spread, std::abs(value - centre.origin));
    }
  }
  if (centre.count > 0) centre.shift = static_cast<double>(sum / centre.count);
  return centre;
}

/// Deviations are taken from the mean of all replicas, so that replicas which disagree raise the error. They are in
/// units of the spread, because the square of a correlator's tail can underflow.
std::vector<Replica> deviations_of(std::span<const Replica> replicas, const Centre& centre) {
  std::vector<Replica> deviations(replicas.begin(), replicas.end());
  for (Replica& replica : deviations) {
    for (double& value : replica) value = (value - centre.origin - centre.shift) / centre.spread;
  }
  return deviations;
}

/// Gamma(lag): the mean product over the pairs that lie in one replica and are both present.
double autocovariance(std::span<const Replica> deviations, std::size_t lag) {
  double sum = 0;
  std::size_t pairs = 0;
  for (const Replica& replica : deviations) {
    for (std::size_t i = lag; i < replica.size(); ++i) {
      const double product = replica[i - lag] * replica[i];
      if (std::isnan(product)) continue;
      sum += product;
      ++pairs;
    }
  }
  return pairs == 0 ? 0 : sum / pairs;
}

/// Wolff's g(W) < 0: a wider window would add more noise than it removes bias.
bool is_wide_enough(double window, double tau_int, double count) {
  if (tau_int <= 0.5) return true;
  const double tau = kS / std::log((2 * tau_int + 1) / (2 * tau_int - 1));
  return std::exp(-window / tau) < tau / std::sqrt(window * count);
}

/// Returns chi^2 per degree of freedom of the replicas' means if its p-value is below about 10^-5, and otherwise 1. A
/// constant offset between replicas gives Gamma a low, flat tail, which the window would cut off.
double disagreement(std::span<const Replica> deviations, double summed_gamma) {
  double chi2 = 0;
  double freedom = -1;
  for (const Replica& replica : deviations) {
    const Centre own = centre_of({&replica, 1});
    if (own.count == 0) continue;
    chi2 += static_cast<double>(own.count) * std::pow(own.origin + own.shift, 2) / summed_gamma;
    ++freedom;
  }
  return freedom > 0 && chi2 > freedom + 6 * std::sqrt(2 * freedom) + 12 ? chi2 / freedom : 1;
}

}  // namespace

Estimate gamma_method(std::span<const Replica> replicas) {
  const Centre centre = centre_of(replicas);
  if (centre.count == 0) return kUndefined;
  const double mean = centre.origin + centre.shift;
  if (centre.count < kFewestForError) return {mean, kUndefined.error, kUndefined.tau_int};
  if (centre.spread == 0) return {mean, 0, 0.5};

  const std::vector<Replica> deviations = deviations_of(replicas, centre);
  const auto count = static_cast<double>(centre.count);
  const double variance = autocovariance(deviations, 0);
  const std::size_t half = std::ranges::max_element(replicas, {}, &Replica::size)->size() / 2;
  const std::size_t widest = half > 1 ? half - 1 : half;

  double tau_int = 0.5;
  std::size_t window = 0;
  while (window < widest) {
    ++window;
    tau_int += autocovariance(deviations, window) / variance;
    if (is_wide_enough(window, tau_int, count)) break;
  }
  // In a short series, noise looks like anticorrelation, and would shrink the error to nothing.
  tau_int = std::max(tau_int, 0.5);

  // Subtracting the measured mean lowers every Gamma(t) by the squared error; Wolff's eq. (49) restores it.
  double summed = 2 * tau_int * variance * (1 + (2 * window + 1) / count);
  summed *= disagreement(deviations, summed);
  const double unbiased_variance = variance * (1 + 1 / count);
  return {mean, centre.spread * std::sqrt(summed / count), std::max(0.5, summed / (2 * unbiased_variance))};
}

}  // namespace quarry
