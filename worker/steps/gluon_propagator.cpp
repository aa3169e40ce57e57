#include "kernels/measure/gluon_propagator.h"

#include "kernels/gauge/gauge_fixing.h"
#include "worker/steps/step.h"

namespace quarry::worker {

void run_step(const v1::GluonPropagator& step, StepContext& context) {
  const GaugeField& u = context.configuration.links();
  const GluonPropagator result = measure_gluon_propagator(u, step.beta(), step.cylinder());
  context.observables.add("p2", result.p2);
  context.observables.add("propagator", result.propagator);
  context.observables.add("theta", landau_theta(u));
}

}  // namespace quarry::worker
