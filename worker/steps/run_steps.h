#pragma once

#include "worker/runtime/task_run.h"
#include "worker/steps/step.h"

namespace quarry::worker {

/// Runs the job's steps in order, and adds their results to `result`. A step whose entry in `cached` is not null is
/// skipped, and that result is used. The first step that fails ends the run, and becomes the result's failure.
/// Collective.
void run_steps(TaskRun& run, Configuration& configuration, v1::ConfigurationResult& result,
               const std::vector<const v1::StepResult*>& cached = {}, const std::function<void()>& after_step = {});

/// Steps that took less time than this are not worth a commit of their own.
inline constexpr double kSecondsWorthKeeping = 2;

/// Whether the last step in `result` is absent from `cached`. A cached step may run again because a later step depends
/// on it, and that must not count as progress.
bool ends_with_new_step(const v1::ConfigurationResult& result, const v1::ConfigurationResult& cached);

/// For each step of the job, its cached result if it can be skipped, or else null. A step can be skipped unless a step
/// that has yet to run depends on it.
std::vector<const v1::StepResult*> steps_to_skip(const v1::Job& job, const v1::ConfigurationResult& cached);

}  // namespace quarry::worker
