#include "worker/trajectories.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "worker/actions.h"

namespace quarry::worker {
namespace {

/// A chain far from equilibrium can lower H by more than a double's exponent holds.
constexpr double kLargestReportedFall = 300;
constexpr std::uint64_t kMostFirstRejections = 20;
constexpr const char* kAcceptanceAdvice =
    R"(raise generate.hmc.steps or set it to "auto", and after a cold or hot start raise generate.hmc.warmup)";

HmcScheme hmc_scheme_of(const v1::Generate& generate) {
  using Scheme = Integration::Scheme;
  const v1::Hmc& hmc = generate.hmc();
  Integration integration{Scheme::omelyan, hmc.length(), hmc.steps(), hmc.substeps(), hmc.gauge_substeps()};
  if (hmc.integrator() == v1::Hmc::INTEGRATOR_LEAPFROG) integration.scheme = Scheme::leapfrog;
  if (hmc.integrator() == v1::Hmc::INTEGRATOR_FORCE_GRADIENT) integration.scheme = Scheme::force_gradient;
  const bool tunes = hmc.steps() == 0;
  if (tunes) integration.steps = static_cast<int>(std::ceil(10 * hmc.length()));
  return {theory_of(generate),
          integration,
          {hmc.force_tolerance(), hmc.action_tolerance(), hmc.max_iterations()},
          static_cast<std::uint64_t>(hmc.warmup()),
          static_cast<std::uint64_t>(tunes ? generate.thermalize() : 0)};
}

void record(const Trajectory& trajectory, v1::HmcCheckpoint& kept) {
  v1::Trajectory& pending = *kept.add_pending();
  pending.set_delta_h(trajectory.delta_h);
  pending.set_accepted(trajectory.accepted);
  pending.set_steps(trajectory.steps);
  for (const TermReport& term : trajectory.terms) {
    pending.add_forces(term.force.value());
    pending.add_iterations(term.iterations);
  }
  kept.set_rejections(trajectory.accepted ? 0 : kept.rejections() + 1);
  kept.set_missed_chances(trajectory.accepted ? 0 : kept.missed_chances() + std::exp(-trajectory.delta_h));
}

}  // namespace

Trajectories::Trajectories(const v1::Generate& generate) : scheme_(hmc_scheme_of(generate)) {
  for (const NamedTerm& term : terms_of(scheme_.theory)) term_names_.push_back(term.name);
}

void Trajectories::advance(GaugeField& u, v1::Checkpoint& position, const Pulse& pulse) const {
  v1::HmcCheckpoint& kept = *position.mutable_hmc();
  HmcState state{position.key(), static_cast<std::uint32_t>(position.update()), kept.tuned_steps()};
  for (int i = 0; i < kept.ranges_size(); i += 2) state.ranges.push_back({kept.ranges(i), kept.ranges().at(i + 1)});
  record(run_trajectory(u, state, scheme_, pulse), kept);
  position.set_update(state.updates);
  kept.set_tuned_steps(state.tuned_steps);
  kept.clear_ranges();
  for (const Range& range : state.ranges) {
    kept.add_ranges(range.low);
    kept.add_ranges(range.high);
  }
}

void Trajectories::report(const v1::Checkpoint& position, Observables& observables) const {
  const auto& pending = position.hmc().pending();
  const auto counted = static_cast<int>(std::min<std::uint64_t>(pending.size(), position.update() - scheme_.warmup));
  const auto add = [&](const std::string& name, const std::function<double(const v1::Trajectory&)>& value,
                       bool has_history = true) {
    std::vector<double> history(pending.size());
    std::ranges::transform(pending, history.begin(), value);
    if (counted == 0) {
      observables.add_nothing(name);
    } else {
      observables.add(name, std::accumulate(history.end() - counted, history.end(), 0.0) / counted);
    }
    if (has_history) observables.add_history(name + "_history", history);
  };
  add("acceptance", [](const v1::Trajectory& one) { return one.accepted() ? 1 : 0; });
  add("delta_h", &v1::Trajectory::delta_h);
  add(
      "exp_minus_delta_h",
      [](const v1::Trajectory& one) { return std::exp(std::min(-one.delta_h(), kLargestReportedFall)); }, false);
  if (scheme_.tuning > 0) add("steps", &v1::Trajectory::steps);
  for (int i = 0; i < std::ssize(term_names_); ++i) {
    add("force_" + term_names_[i], [&](const v1::Trajectory& one) { return one.forces().at(i); });
    if (i > 0)
      add("iterations_" + term_names_[i],
          [&](const v1::Trajectory& one) { return static_cast<double>(one.iterations().at(i)); });
  }
}

void Trajectories::require_acceptance(const v1::Checkpoint& position) const {
  const std::uint64_t rejections = position.hmc().rejections();
  if (rejections < kMostFirstRejections || position.update() - rejections > scheme_.warmup) return;
  throw NumericalError(fmt::format("the chain has accepted none of its first {} trajectories after the warm-up; {}",
                                   rejections, kAcceptanceAdvice));
}

std::string Trajectories::warning(const v1::Checkpoint& position) {
  const auto rejections = static_cast<double>(position.hmc().rejections());
  if (rejections < 30 && (rejections < 5 || position.hmc().missed_chances() > 0.02 * rejections)) return {};
  return fmt::format("the acceptance is near zero; {}", kAcceptanceAdvice);
}

}  // namespace quarry::worker
