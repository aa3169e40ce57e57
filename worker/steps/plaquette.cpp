#include "kernels/measure/plaquette.h"

#include "worker/steps/step.h"

namespace quarry::worker {

void run_step(const v1::Plaquette& /*step*/, StepContext& context) {
  const GaugeField& u = context.configuration.links();
  const Plaquettes plaquettes = measure_plaquettes(u);
  context.observables.add("plaquette", plaquettes.all);
  context.observables.add("spatial", plaquettes.spatial);
  context.observables.add("temporal", plaquettes.temporal);
  context.observables.add("adjoint", plaquettes.adjoint);
  context.observables.add("link_trace", plaquettes.link_trace);
  context.observables.add("polyakov", measure_polyakov_loop(u));
}

}  // namespace quarry::worker
