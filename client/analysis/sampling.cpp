#include "client/analysis/sampling.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "common/statistics/distinct_configurations.h"

namespace quarry::client {
namespace {

DistinctConfigurations::Configuration entry_of(const Row& row) {
  // Results of an earlier release have only a digest.
  const std::string& fingerprint = row.fingerprint.empty() ? row.digest : row.fingerprint;
  if (row.file.empty()) return {fingerprint, std::to_string(row.stream), row.update};
  return {fingerprint, replica_in(row.provenance), count_in(row.provenance, "update")};
}

/// Converts increasing update numbers to times from 0, in units of their median spacing. A missing configuration leaves
/// a gap.
std::vector<std::uint64_t> times_of(const std::vector<std::uint64_t>& updates) {
  constexpr std::uint64_t kLongestGap = 1000;
  std::vector<std::uint64_t> distances(updates.size());
  std::adjacent_difference(updates.begin(), updates.end(), distances.begin());
  distances.front() = 0;
  std::vector<std::uint64_t> sorted = distances;
  std::ranges::sort(sorted);
  const std::uint64_t usual = std::max<std::uint64_t>(sorted[sorted.size() / 2], 1);
  std::vector<std::uint64_t> times{0};
  for (std::size_t i = 1; i < updates.size(); ++i) {
    times.push_back(times.back() + std::clamp<std::uint64_t>(distances[i] / usual, 1, kLongestGap));
  }
  return times;
}

bool has_accepted_nothing(const Results& results) {
  const auto chain = std::ranges::find(results.steps, "generate", &StepSeries::name);
  if (chain == results.steps.end()) return false;
  const auto acceptance = std::ranges::find(chain->observables, "acceptance", &Series::name);
  return acceptance != chain->observables.end() && std::ranges::count(acceptance->values, 0.0) > 0 &&
         std::ranges::none_of(acceptance->values, [](double share) { return share > 0; });
}

std::string mixture_in(const std::vector<Row>& rows) {
  const Row* first_read = nullptr;
  const Row* first_with_action = nullptr;
  for (const Row& row : rows) {
    if (row.file.empty() || row.digest.empty() || row.is_repeat) continue;
    const auto differ = [&](const Row* other, const char* what) {
      return fmt::format("{} and {} differ in their {}", other->file, row.file, what);
    };
    if (first_read == nullptr) first_read = &row;
    if (history_in(row.provenance) != history_in(first_read->provenance)) return differ(first_read, "smearing or flow");
    if (text_in(row.provenance, "boundary") != text_in(first_read->provenance, "boundary")) {
      return differ(first_read, "boundaries");
    }
    const Provenance action = action_in(row.provenance);
    if (action.empty()) continue;
    if (first_with_action == nullptr) first_with_action = &row;
    if (action != action_in(first_with_action->provenance)) return differ(first_with_action, "action");
  }
  return {};
}

}  // namespace

void place_in_chains(Results& results) {
  std::vector<Row>& rows = results.rows;
  std::vector<DistinctConfigurations::Configuration> entries(rows.size());
  std::ranges::transform(rows, entries.begin(), entry_of);
  // If there are two copies, the one whose header names its chain is the one that counts.
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  const auto place = [&](std::size_t row) {
    const bool is_named = !rows[row].file.empty() && !entries[row].replica.empty();
    return std::tuple(!is_named, is_named ? entries[row].replica : "", is_named ? entries[row].update : std::nullopt);
  };
  std::ranges::stable_sort(order, {}, place);

  DistinctConfigurations distinct;
  std::map<std::string, std::vector<std::size_t>> of_files;
  for (const std::size_t i : order) {
    rows[i].is_repeat = !distinct.add(entries[i]);
    if (!rows[i].file.empty() && !rows[i].is_repeat) of_files[entries[i].replica].push_back(i);
  }
  for (std::uint32_t replica = 0; const auto& [name, own] : of_files) {
    std::vector<std::uint64_t> updates(own.size());
    for (std::size_t i = 0; i < own.size(); ++i) updates[i] = name.empty() ? i : entries[own[i]].update.value_or(0);
    const std::vector<std::uint64_t> times = times_of(updates);
    for (std::size_t i = 0; i < own.size(); ++i) {
      rows[own[i]].replica = replica;
      rows[own[i]].time = times[i];
    }
    ++replica;
  }
  const bool is_frozen = distinct.is_frozen() || has_accepted_nothing(results);
  for (Row& row : rows) row.is_frozen = is_frozen;
  results.mixture = mixture_in(rows);
}

}  // namespace quarry::client
