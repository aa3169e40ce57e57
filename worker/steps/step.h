// What a step is given and what it gives. Each kind of step is one overload of run_step, in a file of its own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/gauge/gauge_field.h"
#include "kernels/lattice/errors.h"
#include "quarry/v1/job.pb.h"
#include "quarry/v1/result.pb.h"
#include "worker/observables.h"
#include "worker/steps/quarks.h"
#include "worker/task_run.h"

namespace quarry::worker {

/// The field that the steps work on. A chain's links are copied when a step first changes them.
class Configuration {
 public:
  Configuration(const GaugeField& borrowed, std::string identity)
      : borrowed_(&borrowed), identity_(std::move(identity)) {}
  Configuration(GaugeField&& own, std::string identity) : own_(std::move(own)), identity_(std::move(identity)) {}

  [[nodiscard]] const GaugeField& links() const { return own_ ? *own_ : *borrowed_; }
  GaugeField& links_to_change() { return own_ ? *own_ : own_.emplace(borrowed_->copy()); }
  /// For step_key.
  [[nodiscard]] const std::string& identity() const { return identity_; }

 private:
  const GaugeField* borrowed_ = nullptr;
  std::optional<GaugeField> own_;
  std::string identity_;
};

struct StepContext {
  Configuration& configuration;
  Quarks& quarks;
  Observables observables;
  Pulse pulse;
  const TaskRun& run;
  v1::StepResult& result;
};

void run_step(const v1::Plaquette& step, StepContext& context);
void run_step(const v1::WilsonLoops& step, StepContext& context);
void run_step(const v1::GaugeFix& step, StepContext& context);
void run_step(const v1::Invert& step, StepContext& context);
void run_step(const v1::RandomGauge& step, StepContext& context);
void run_step(const v1::Smear& step, StepContext& context);
void run_step(const v1::Flow& step, StepContext& context);
void run_step(const v1::GluonPropagator& step, StepContext& context);
void run_step(const v1::Save& step, StepContext& context);
void run_step(const v1::Contract& step, StepContext& context);
void run_step(const v1::Condensate& step, StepContext& context);
void run_step(const v1::Photon& step, StepContext& context);
void run_step(const v1::Eigenvalues& step, StepContext& context);
void run_step(const v1::FormFactors& step, StepContext& context);

}  // namespace quarry::worker
