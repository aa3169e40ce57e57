#include "kernels/gauge/smearing.h"
#include "worker/steps/step.h"

namespace quarry::worker {

void run_step(const v1::Smear& step, StepContext& context) {
  GaugeField& u = context.configuration.links_to_change();
  const int directions = step.directions() == v1::Smear::DIRECTIONS_SPATIAL ? kTime : kDirections;
  for (int i = 0; i < step.steps(); ++i) {
    if (step.method() == v1::Smear::METHOD_STOUT) {
      stout_smear(u, step.rho(), directions);
    } else {
      projected_smear(u, {step.alpha().begin(), step.alpha().end()}, directions);
    }
    context.progress();
  }
}

}  // namespace quarry::worker
