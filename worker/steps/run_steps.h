#pragma once

#include "worker/steps/step.h"
#include "worker/task_run.h"

namespace quarry::worker {

/// Runs the job's steps in order, and adds what they give to `result`. The first that fails ends them, and
/// becomes the result's failure. Collective.
void run_steps(TaskRun& run, Configuration& configuration, v1::ConfigurationResult& result);

}  // namespace quarry::worker
