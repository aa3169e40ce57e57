#include "kernels/gauge/gauge_fixing.h"
#include "worker/steps/keys.h"
#include "worker/steps/step.h"

namespace quarry::worker {

namespace {

GaugeMethod::Kind kind_of(v1::GaugeFix::Method method) {
  switch (method) {
    case v1::GaugeFix::METHOD_FOURIER:
      return GaugeMethod::Kind::fourier;
    case v1::GaugeFix::METHOD_OVERRELAXATION:
      return GaugeMethod::Kind::overrelaxation;
    case v1::GaugeFix::METHOD_STEEPEST_DESCENT:
      return GaugeMethod::Kind::steepest_descent;
    case v1::GaugeFix::METHOD_FOURIER_CG:
      break;
  }
  return GaugeMethod::Kind::fourier_cg;
}

GaugeFixing::Arithmetic arithmetic_of(v1::GaugeFix::Precision precision) {
  switch (precision) {
    case v1::GaugeFix::PRECISION_SINGLE:
      return GaugeFixing::Arithmetic::in_single;
    case v1::GaugeFix::PRECISION_DOUBLE_SINGLE:
      return GaugeFixing::Arithmetic::single_then_double;
    case v1::GaugeFix::PRECISION_DOUBLE:
      break;
  }
  return GaugeFixing::Arithmetic::in_double;
}

}  // namespace

void run_step(const v1::GaugeFix& step, StepContext& context) {
  const GaugeFixing settings{.directions = step.gauge() == v1::GaugeFix::GAUGE_COULOMB ? kTime : kDirections,
                             .method = {kind_of(step.method()), step.alpha(), step.omega()},
                             .tolerance = step.tolerance(),
                             .max_iterations = step.max_iterations(),
                             .arithmetic = arithmetic_of(step.precision()),
                             .compress = step.reconstruct() != v1::GaugeFix::RECONSTRUCT_18,
                             .copies = step.copies(),
                             .key = step_key(context.configuration.identity(), step.seed())};
  const GaugeFixingReport report = fix_gauge(context.configuration.links_to_change(), settings, context.progress);
  context.observables.add("functional", report.functional);
  context.observables.add("theta", report.theta);
  context.observables.add_count("iterations", report.iterations());
  if (step.copies() > 1) context.observables.add("functionals", report.functionals);
  context.observables.add_history("theta_history", report.theta_history);
}

}  // namespace quarry::worker
