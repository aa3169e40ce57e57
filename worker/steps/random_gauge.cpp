#include "worker/steps/keys.h"
#include "worker/steps/step.h"

namespace quarry::worker {

void run_step(const v1::RandomGauge& step, StepContext& context) {
  Configuration& configuration = context.configuration;
  random_gauge_transform(configuration.links_to_change(), step_key(configuration.identity(), step.seed()));
}

}  // namespace quarry::worker
