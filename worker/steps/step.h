// What a step receives when it runs. worker/steps/NAME.cpp defines the overload of run_step for the step NAME, and
// common/job/steps/NAME.cpp has its defaults, checks and sizes. docs/extending.md has a whole example.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/job/provenance.h"
#include "kernels/field/errors.h"
#include "kernels/gauge/gauge_field.h"
#include "quarry/step_kinds.h"
#include "quarry/v1/job.pb.h"
#include "quarry/v1/result.pb.h"
#include "worker/runtime/task_run.h"
#include "worker/steps/observables.h"
#include "worker/steps/quarks.h"

namespace quarry::worker {

/// The gauge field that the steps work on. A chain's links are copied when a step first changes them.
class Configuration {
 public:
  /// Where the configuration comes from.
  struct Origin {
    /// Identifies the configuration in step_key(), so that each one gets its own noise.
    std::string identity;
    Provenance provenance{};
    /// Whether time has open boundaries, so that the last slice has no time links.
    bool is_open = false;
  };

  Configuration(const GaugeField& borrowed, Origin origin) : borrowed_(&borrowed), origin_(std::move(origin)) {}
  Configuration(GaugeField&& own, Origin origin) : own_(std::move(own)), origin_(std::move(origin)) {}

  [[nodiscard]] const GaugeField& links() const { return own_ ? *own_ : *borrowed_; }
  GaugeField& links_to_change() { return own_ ? *own_ : own_.emplace(borrowed_->copy()); }
  [[nodiscard]] const std::string& identity() const { return origin_.identity; }
  [[nodiscard]] const Provenance& provenance() const { return origin_.provenance; }
  [[nodiscard]] bool is_open() const { return origin_.is_open; }

 private:
  const GaugeField* borrowed_ = nullptr;
  std::optional<GaugeField> own_;
  Origin origin_;
};

struct StepContext {
  Configuration& configuration;
  Quarks& quarks;
  Observables observables;
  Progress progress;
  const TaskRun& run;
  v1::StepResult& result;
  /// The index of the step in the job.
  int index;
};

// Declares run_step for each kind of step. It is collective, and a NumericalError from it fails the configuration.
#define QUARRY_DECLARE_RUN_STEP(Message, name) void run_step(const v1::Message& step, StepContext& context);
QUARRY_FOR_EACH_STEP_KIND(QUARRY_DECLARE_RUN_STEP)
#undef QUARRY_DECLARE_RUN_STEP

}  // namespace quarry::worker
