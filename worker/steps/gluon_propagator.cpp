#include "kernels/measure/gluon_propagator.h"

#include "worker/steps/step.h"

namespace quarry::worker {

void run_step(const v1::GluonPropagator& step, StepContext& context) {
  const GluonPropagator result = measure_gluon_propagator(context.configuration.links(), step.beta(), step.cylinder());
  context.observables.add("p2", result.p2);
  context.observables.add("propagator", result.propagator);
}

}  // namespace quarry::worker
