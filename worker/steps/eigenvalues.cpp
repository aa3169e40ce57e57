#include <cmath>

#include "worker/steps/keys.h"
#include "worker/steps/step.h"

namespace quarry::worker {

void run_step(const v1::Eigenvalues& step, StepContext& context) {
  const ModeSearch search{step.count(), step.tolerance(), step.max_iterations(),
                          step_key(context.configuration.identity(), 0)};
  QuarkOperator& quark = context.quarks.operator_on(context.configuration.links());
  auto* const with_spin = std::get_if<WilsonOperator>(&quark);
  const Modes& modes = with_spin != nullptr ? with_spin->find_modes(step.fermion().mass(), search, context.progress)
                                            : std::get<StaggeredOperator>(quark).find_modes(search, context.progress);
  std::vector<double> roots = modes.values;
  for (double& root : roots) root = std::sqrt(root);
  context.observables.add("eigenvalues", roots);
  context.observables.add_count("iterations", modes.applications);
  context.observables.add("residual", modes.residual);
}

}  // namespace quarry::worker
