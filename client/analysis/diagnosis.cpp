#include "client/analysis/diagnosis.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <sstream>

#include "client/analysis/ensemble.h"
#include "client/analysis/indicators.h"

namespace quarry::client {
namespace {

using Chains = std::vector<Replica>;

constexpr double kAutocorrelationTimesNeeded = 50;
constexpr double kSigmasOfTransient = 5;
constexpr double kSigmasOfDisagreement = 4;
constexpr std::size_t kFewestForFreezing = 10;

Chains chains_of(const Results& results, const Series& number) {
  return Ensemble(results.rows, number).chains([&](std::size_t row) { return number.values[row]; });
}

/// The moments of the measurements from `first` up to, but not including, `end` in each chain.
struct Moments {
  Moments(const Chains& chains, double origin, std::size_t first = 0, std::size_t end = SIZE_MAX) {
    for (const Replica& chain : chains) {
      for (std::size_t i = first; i < std::min(end, chain.size()); ++i) {
        const double deviation = chain[i] - origin;
        if (std::isnan(deviation)) continue;
        ++count;
        sum += deviation;
        squares += deviation * deviation;
        if (i > first && !std::isnan(chain[i - 1])) neighbours += deviation * (chain[i - 1] - origin);
      }
    }
  }

  double count = 0, sum = 0, squares = 0, neighbours = 0;
};

/// Takes the second half of each chain as equilibrium, and compares earlier stretches of 1, 2, 4, ... measurements with
/// it.
class Transient {
 public:
  explicit Transient(const Chains& chains) : chains_(chains) {
    Chains late;
    for (const Replica& chain : chains) {
      late.emplace_back(chain.begin() + std::ssize(chain) / 2, chain.end());
      half_ = std::max(half_, chain.size() / 2);
    }
    late_ = gamma_method(late);
    const Moments moments(late, late_.mean);
    variance_ = moments.squares / (moments.count - 1);
    // Few independent measurements give a poor variance, and so tails as wide as Student's.
    widening_ = 1 + 10 * late_.tau_int / moments.count;
  }

  /// How many measurements to drop from each chain; 0 if it starts in equilibrium, or if that cannot be told.
  [[nodiscard]] std::size_t length() const {
    if (!(late_.error > 0) || !stands_out(0, kSigmasOfTransient * widening_)) return 0;
    std::size_t start = 1;
    while (start < half_ && stands_out(start, 3)) start += 1 + start / 4;
    // Twice as many are dropped, because the end of the transient is hidden in the noise.
    return std::min(2 * start, half_);
  }

 private:
  [[nodiscard]] bool stands_out(std::size_t start, double sigmas) const {
    for (std::size_t length = 1; start + length <= half_; length *= 2) {
      const Moments early(chains_, late_.mean, start, start + length);
      const double of_mean = variance_ * std::min<double>(length, 2 * late_.tau_int) / early.count;
      if (std::abs(early.sum / early.count) > sigmas * std::sqrt(of_mean + late_.error * late_.error)) return true;
    }
    return false;
  }

  const Chains& chains_;
  std::size_t half_ = 0;
  Estimate late_ = kUndefined;
  double variance_ = 0;
  double widening_ = 1;
};

/// The autocorrelation time, if the chains are too short for it.
std::optional<double> unresolved_time(const Chains& chains) {
  const Estimate estimate = gamma_method(chains);
  const Moments moments(chains, estimate.mean);
  // Independent data have a correlation between neighbours of about 1 / sqrt(N).
  const bool is_correlated = moments.neighbours > 2 * moments.squares / std::sqrt(moments.count);
  if (!is_correlated || !(moments.count < kAutocorrelationTimesNeeded * estimate.tau_int)) return std::nullopt;
  return estimate.tau_int;
}

struct Worst {
  void consider(double candidate, const std::string& its_name) {
    if (candidate > size) *this = {candidate, its_name};
  }

  double size = 0;
  std::string name;
};

struct Sampling {
  /// Returns the job without the keys that do not affect the distribution that it samples.
  std::string ensemble;
  std::string start;
};

std::optional<Sampling> sampling_of(const Results& results) {
  toml::table job = toml::parse(results.job);
  toml::table* chain = job["generate"].as_table();
  if (chain == nullptr) return std::nullopt;
  const std::string start = (*chain)["start"].value_or(std::string("file"));
  for (const char* key : {"start", "start_file", "seed", "streams", "thermalize", "configurations", "separation",
                          "algorithm", "overrelaxation", "hits", "hmc", "precision", "keep", "keep_every"}) {
    chain->erase(key);
  }
  job.erase("name");
  job.erase("resources");
  std::ostringstream text;
  text << job;
  return Sampling{text.str(), start};
}

struct SampledRow {
  std::size_t place;
  std::string start;
  std::map<std::string, Estimate> means;
};

Worst greatest_difference(const SampledRow& a, const SampledRow& b) {
  Worst worst;
  for (const auto& [name, mine] : a.means) {
    const auto theirs = b.means.find(name);
    if (theirs == b.means.end()) continue;
    const double error = std::hypot(mine.error, theirs->second.error);
    if (error > 0) worst.consider(std::abs(mine.mean - theirs->second.mean) / error, name);
  }
  return worst;
}

std::vector<std::string> warnings_of_rows(const Results& results) {
  std::vector<std::string> warnings;
  const auto add = [&](const std::string& warning) {
    if (!warning.empty() && std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  };
  for (const Row& row : results.rows) add(row.warning);
  add(results.status.warning());
  if (const auto repeats = std::ranges::count(results.rows, true, &Row::is_repeat); repeats > 0) {
    add(fmt::format("{} of the {} configurations repeat others, and are left out of the summary", repeats,
                    results.rows.size()));
  }
  if (!results.mixture.empty()) {
    add(fmt::format("there are no means, as {}; give each ensemble a job of its own", results.mixture));
  }
  if (!results.rows.empty() && results.rows.front().is_frozen) {
    add("there are no errors, as the chain has not moved: no update was accepted between its configurations");
  }
  return warnings;
}

}  // namespace

bool has_frozen_charge(const std::vector<Replica>& charges) {
  bool is_long = false;
  for (Replica chain : charges) {
    std::erase_if(chain, [](double charge) { return std::isnan(charge); });
    if (std::ranges::max(chain) - std::ranges::min(chain) >= 0.5) return false;
    is_long |= chain.size() >= kFewestForFreezing;
  }
  return is_long;
}

std::vector<std::string> diagnose(const Results& results) {
  Worst transient;
  Worst slowness;
  std::vector<std::string> warnings = warnings_of_rows(results);
  for (const auto& [series, is_topological] : indicators_of(results)) {
    const Chains chains = chains_of(results, series);
    const std::optional<double> time = unresolved_time(chains);
    if (!is_topological) {
      transient.consider(Transient(chains).length(), series.name);
      slowness.consider(time.value_or(0), series.name);
    } else if (has_frozen_charge(chains)) {
      warnings.push_back(
          fmt::format("the topological charge is frozen: {} stays in one sector in each stream, so no error "
                      "allows for the others",
                      series.name));
    } else if (time) {
      warnings.push_back(
          fmt::format("the topological charge is nearly frozen: {} has a tau_int of {:.1f} or more, so few "
                      "sectors are sampled",
                      series.name, *time));
    }
  }
  if (transient.size > 0) {
    warnings.push_back(
        fmt::format("the chain has not thermalised: {} starts away from where it ends. Use quarry results "
                    "--drop {}, or raise generate.thermalize",
                    transient.name, transient.size + results.dropped));
  } else if (slowness.size > 0) {
    warnings.push_back(
        fmt::format("the chain is too short for its autocorrelation time: {} has a tau_int of {:.1f} or more, "
                    "and its error needs at least {:.0f} configurations",
                    slowness.name, slowness.size, std::ceil(kAutocorrelationTimesNeeded * slowness.size)));
  }
  return warnings;
}

std::vector<std::string> disagreements(const std::vector<Results>& rows) {
  std::map<std::string, std::vector<SampledRow>> ensembles;
  std::vector<std::string> warnings;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    const std::optional<Sampling> sampling = sampling_of(rows[place]);
    if (!sampling) continue;
    SampledRow row{place, sampling->start, {}};
    for (const Indicator& indicator : indicators_of(rows[place])) {
      row.means[indicator.series.name] = gamma_method(chains_of(rows[place], indicator.series));
    }
    std::vector<SampledRow>& earlier = ensembles[sampling->ensemble];
    for (const SampledRow& other : earlier) {
      const Worst difference = greatest_difference(other, row);
      if (difference.size <= kSigmasOfDisagreement) continue;
      const std::string who =
          other.start == row.start ? "chains of one ensemble" : fmt::format("{} and {} starts", other.start, row.start);
      warnings.push_back(
          fmt::format("rows {} and {}: the {} disagree, in {} by {:.0f} standard errors. At least one is not "
                      "in equilibrium, or stays in one of two phases",
                      other.place, place, who, difference.name, difference.size));
      break;
    }
    earlier.push_back(std::move(row));
  }
  return warnings;
}

}  // namespace quarry::client
