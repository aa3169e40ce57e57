// What the quark steps on one configuration hand on to each other. Nothing is kept that no later step will use.
#pragma once

#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "common/job/memory.h"
#include "kernels/gauge/gauge_field.h"
#include "kernels/measure/propagator.h"

namespace quarry::worker {

using QuarkOperator = std::variant<StaggeredFermion, WilsonFermion>;

SolverPrecision solver_precision(v1::Invert::Precision precision, v1::Invert::Reconstruct reconstruct);

class Quarks {
 public:
  Quarks(const v1::Job& job, const v1::Pool& pool) : job_(job), batch_(batch_for(job, pool)) {}

  void set_photon(Field photon) { photon_ = std::move(photon); }

  /// The operator of the running step's fermion on `u`, made unless an earlier step has left it. Collective.
  QuarkOperator& operator_on(const GaugeField& u);
  /// For the running step's fermion. Collective.
  [[nodiscard]] QuarkSmearing smearing_on(const GaugeField& u, const v1::QuarkSmearing& smearing) const;

  template <class Step>
  [[nodiscard]] SolverSettings solver_settings(const Step& step) const {
    return {.tolerance = step.tolerance(),
            .max_iterations = step.max_iterations(),
            .precision = solver_precision(step.precision(), step.reconstruct()),
            .vectors_at_once = vectors_at_once(step.fermion(), batch_)};
  }

  /// Of the running invert.
  void offer(Propagator propagator);
  /// Position by position, and for each mass by mass.
  [[nodiscard]] const std::vector<Propagator>& propagators_of(int step) const { return propagators_.at(step); }

  /// After each step of the job, of any kind.
  void finish_step();

 private:
  /// Calls work(links), with the photon's phases if the running step's fermion has a charge.
  auto with_links_seen(const GaugeField& u, const auto& work) const;

  const v1::Job& job_;
  int batch_;
  int step_ = 0;
  std::optional<Field> photon_;
  /// By the step that uses it next.
  std::map<int, QuarkOperator> operators_;
  /// By the step that made them.
  std::map<int, std::vector<Propagator>> propagators_;
};

}  // namespace quarry::worker
