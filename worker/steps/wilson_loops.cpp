#include "kernels/measure/wilson_loops.h"

#include "worker/steps/step.h"

namespace quarry::worker {

void run_step(const v1::WilsonLoops& step, StepContext& context) {
  const WilsonLoops loops =
      measure_wilson_loops(context.configuration.links(), step.max_r(), step.max_t(), context.progress);
  context.observables.add("space_time", {step.max_r(), step.max_t()}, loops.space_time);
  context.observables.add("all_planes", {loops.all_planes_size, loops.all_planes_size}, loops.all_planes);
}

}  // namespace quarry::worker
