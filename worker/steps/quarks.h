// The Dirac operators, propagators and photon field that steps on one configuration share. An operator or a propagator
// is freed after the last step that uses it.
#pragma once

#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "common/job/memory.h"
#include "kernels/field/rank_groups.h"
#include "kernels/gauge/gauge_field.h"
#include "kernels/measure/propagator.h"

namespace quarry::worker {

using QuarkOperator = std::variant<StaggeredFermion, WilsonFermion>;

SolverPrecision solver_precision(v1::Invert::Precision precision, v1::Invert::Reconstruct reconstruct);

class Quarks {
 public:
  Quarks(const v1::Job& job, const v1::Pool& pool) : job_(job), batch_(batch_for(job, pool)) {}

  void set_photon(Field photon) { photon_ = std::move(photon); }

  /// The Dirac operator of the running step's fermion on `u`. It reuses an earlier step's if it can. Collective.
  QuarkOperator& operator_on(const GaugeField& u);
  /// Whether an earlier step has left modes that deflate the running one at this mass.
  [[nodiscard]] bool has_modes(double mass) const;
  /// What one group of ranks needs for the running step. Collective.
  [[nodiscard]] Quarks copy_for(const RankGroups& groups) const;
  /// The source or sink smearing for the running step's fermion. Collective.
  [[nodiscard]] QuarkSmearing smearing_on(const GaugeField& u, const v1::QuarkSmearing& smearing) const;

  /// For the running step, which has these limits.
  [[nodiscard]] SolverSettings solver_settings(double tolerance, int max_iterations) const;
  template <class Step>
  [[nodiscard]] SolverSettings solver_settings(const Step& step) const {
    return solver_settings(step.tolerance(), step.max_iterations());
  }

  /// Keeps a propagator of the running step, if a later step reads it.
  void offer(Propagator propagator);
  /// The propagators that an earlier step has kept, in the order [position][mass].
  [[nodiscard]] const std::vector<Propagator>& propagators_of(int step) const { return propagators_.at(step); }

  /// Frees what no later step needs. It must be called after every step, with or without quarks.
  void finish_step();

 private:
  Quarks(const v1::Job& job, int batch, int step) : job_(job), batch_(batch), step_(step) {}

  /// Calls work(links), with the phases of the charge and the twist of the running step's fermion.
  auto with_links_seen(const GaugeField& u, const auto& work) const;

  const v1::Job& job_;
  int batch_;
  int step_ = 0;
  std::optional<Field> photon_;
  /// The key is the index of the next step that uses the operator.
  std::map<int, QuarkOperator> operators_;
  /// The key is the index of the step that made them.
  std::map<int, std::vector<Propagator>> propagators_;
};

}  // namespace quarry::worker
