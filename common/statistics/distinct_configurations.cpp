#include "common/statistics/distinct_configurations.h"

#include <utility>

namespace quarry {

bool DistinctConfigurations::is_new(const Configuration& configuration) {
  const auto& [fingerprint, replica, update] = configuration;
  // One configuration may have been saved in two gauges.
  if (!replica.empty() && update && !places_.emplace(replica, *update).second) return false;
  if (fingerprint.empty()) return true;
  const auto [found, is_first] = links_.try_emplace(fingerprint);
  Links& links = found->second;
  if (!update) {
    links.awaits_update |= is_first;
    return is_first;
  }
  return links.updates.insert(*update).second && !std::exchange(links.awaits_update, false);
}

bool DistinctConfigurations::add(const Configuration& configuration) {
  if (!is_new(configuration)) return false;
  const auto [first, is_first] = first_of_replica_.try_emplace(configuration.replica, configuration.fingerprint);
  if (is_first) return true;
  const bool repeats = !configuration.fingerprint.empty() && configuration.fingerprint == first->second;
  (repeats ? has_repetition_ : has_moved_) = true;
  return true;
}

}  // namespace quarry
