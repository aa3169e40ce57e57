#include "kernels/measure/propagator.h"
#include "worker/keys.h"
#include "worker/steps/step.h"

namespace quarry::worker {

namespace {

Coordinate coordinate_from(const google::protobuf::RepeatedField<int>& list) {
  return {list[0], list[1], list[2], list[3]};
}

QuarkSource::Shape shape_of(v1::Source::Type type) {
  switch (type) {
    case v1::Source::TYPE_WALL:
      return QuarkSource::Shape::wall;
    case v1::Source::TYPE_Z2:
      return QuarkSource::Shape::z2;
    case v1::Source::TYPE_GAUSSIAN:
      return QuarkSource::Shape::gaussian;
    case v1::Source::TYPE_POINT:
      break;
  }
  return QuarkSource::Shape::point;
}

}  // namespace

void run_step(const v1::Invert& step, StepContext& context) {
  const QuarkSource source{shape_of(step.source().type()), coordinate_from(step.source().position()),
                           step_key(context.configuration.identity(), step.source().seed())};
  const PropagatorReport report = measure_propagator(context.configuration.links(), step.fermion().mass(),
                                                     coordinate_from(step.fermion().boundary()), source,
                                                     {step.tolerance(), step.max_iterations()}, context.pulse);
  context.observables.add("iterations", report.iterations);
  context.observables.add("residual", report.residual);
  context.observables.add("pion", report.pion);
  context.observables.add("trace", report.trace);
}

}  // namespace quarry::worker
