#include "kernels/measure/condensate.h"

#include "worker/keys.h"
#include "worker/steps/step.h"

namespace quarry::worker {

void run_step(const v1::Condensate& step, StepContext& context) {
  const Condensate found = measure_condensate(
      context.quarks.operator_on(context.configuration.links()), step.fermion().mass(), step.sources(),
      step_key(context.configuration.identity(), step.seed()),
      {step.tolerance(), step.max_iterations(), solver_precision(step.precision(), step.reconstruct())}, context.pulse);
  context.observables.add("condensate", found.mean);
  if (found.square) {
    context.observables.add("condensate_squared", *found.square);
  } else {
    context.observables.add_nothing("condensate_squared");
  }
  context.observables.add("iterations", found.iterations);
  context.observables.add("residual", found.residual);
}

}  // namespace quarry::worker
