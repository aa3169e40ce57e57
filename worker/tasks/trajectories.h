// A chain's HMC: its scheme, what it keeps in the checkpoint, and what it reports.
#pragma once

#include "kernels/hmc/hmc.h"
#include "quarry/v1/tasks.pb.h"
#include "worker/steps/observables.h"

namespace quarry::worker {

class Trajectories {
 public:
  explicit Trajectories(const v1::Generate& generate);

  /// Collective. If it throws, u and the position are as they were.
  void advance(GaugeField& u, v1::Checkpoint& position, const Progress& progress) const;
  /// Of those that are pending.
  void report(const v1::Checkpoint& position, Observables& observables) const;
  /// Throws NumericalError if the chain has rejected its first 20 trajectories after the warm-up.
  void require_acceptance(const v1::Checkpoint& position) const;
  /// Empty unless the acceptance is near 0.
  [[nodiscard]] static std::string warning(const v1::Checkpoint& position);

 private:
  /// The updates between two changes.
  struct Stage {
    HmcScheme scheme;
    std::vector<std::string> term_names;
  };

  [[nodiscard]] const Stage& stage_after(std::uint64_t updates) const;
  void report_terms(const v1::Checkpoint& position, Observables& observables) const;

  const v1::Generate& generate_;
  std::vector<Stage> stages_;
};

}  // namespace quarry::worker
