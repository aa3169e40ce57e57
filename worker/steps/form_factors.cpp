#include "kernels/measure/three_point.h"
#include "worker/steps/step.h"

namespace quarry::worker {

void run_step(const v1::FormFactors& step, StepContext& context) {
  const FormFactorSetup setup{step.fermion().mass(),
                              {step.position(0), step.position(1), step.position(2), step.position(3)},
                              step.sink_time(),
                              step.max_n2(),
                              context.quarks.solver_settings(step)};
  auto& m = std::get<WilsonFermion>(context.quarks.operator_on(context.configuration.links()));
  const BaryonCorrelators found = measure_baryon(m, setup, context.progress);
  const int shells = static_cast<int>(found.q2.size());
  Observables& observables = context.observables;
  observables.add("iterations", found.report.mean_iterations());
  observables.add("residual", found.report.residual);
  observables.add("q2", found.q2);
  observables.add("momenta", found.momenta);
  observables.add("two_point", {shells, context.run.lattice.extents()[kTime]}, found.two_point);
  observables.add("electric", {2, shells, step.sink_time() + 1}, found.electric);
  observables.add("magnetic", {2, shells, step.sink_time() + 1}, found.magnetic);
}

}  // namespace quarry::worker
