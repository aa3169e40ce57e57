#include "kernels/gauge/gauge_fixing.h"
#include "worker/steps/step.h"

namespace quarry::worker {

void run_step(const v1::GaugeFix& step, StepContext& context) {
  const GaugeFixing settings{step.alpha(), step.tolerance(), step.max_iterations()};
  const GaugeFixingReport report = fix_landau_gauge(context.configuration.links_to_change(), settings, context.pulse);
  context.observables.add("functional", report.condition.functional);
  context.observables.add("theta", report.condition.theta);
  context.observables.add_count("iterations", report.iterations);
}

}  // namespace quarry::worker
