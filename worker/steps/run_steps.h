#pragma once

#include "worker/runtime/task_run.h"
#include "worker/steps/step.h"

namespace quarry::worker {

/// Runs the job's steps in order, and adds what they give to `result`. The first that fails ends them, and
/// becomes the result's failure. Collective.
void run_steps(TaskRun& run, Configuration& configuration, v1::ConfigurationResult& result,
               const std::vector<const v1::StepResult*>& known = {}, const std::function<void()>& after_step = {});

/// Steps that took less are not worth a commit of their own.
inline constexpr double kSecondsWorthKeeping = 2;

/// A step that was only repeated for a later one's sake is no progress, and must not be taken for any.
bool ends_in_news(const v1::ConfigurationResult& result, const v1::ConfigurationResult& known);

/// For each step of the job: its result, if that is known and no step that is still to run depends on it, or null.
std::vector<const v1::StepResult*> steps_to_skip(const v1::Job& job, const v1::ConfigurationResult& known);

}  // namespace quarry::worker
