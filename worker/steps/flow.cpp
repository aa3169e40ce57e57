#include <cmath>

#include "kernels/gauge/smearing.h"
#include "kernels/measure/field_strength.h"
#include "worker/steps/step.h"

namespace quarry::worker {

void run_step(const v1::Flow& step, StepContext& context) {
  GaugeField& u = context.configuration.links_to_change();
  std::vector<double> e_plaquette;
  std::vector<double> e_clover;
  std::vector<double> charge;
  long done = 0;
  for (const double time : step.times()) {
    for (; done < std::lround(time / step.step()); ++done) {
      wilson_flow_step(u, step.step());
      context.progress();
    }
    const FieldStrength strength = measure_field_strength(u);
    e_plaquette.push_back(strength.e_plaquette);
    e_clover.push_back(strength.e_clover);
    charge.push_back(strength.topological_charge);
  }
  context.observables.add("times", std::vector<double>(step.times().begin(), step.times().end()));
  context.observables.add("e_plaquette", e_plaquette);
  context.observables.add("e_clover", e_clover);
  context.observables.add("topological_charge", charge);
}

}  // namespace quarry::worker
