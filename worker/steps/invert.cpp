#include "proto/job/quarks.h"
#include "worker/keys.h"
#include "worker/propagator_file.h"
#include "worker/steps/step.h"

namespace quarry::worker {

namespace {

QuarkSource::Shape source_shape(v1::Source::Type type) {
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

Inversion inversion_of(const v1::Invert& step, const std::string& configuration) {
  Inversion inversion{masses_of(step), {}};
  for (const Coordinate& position : positions_of(step.source())) {
    inversion.sources.push_back(
        {source_shape(step.source().type()), position, step_key(configuration, step.source().seed())});
  }
  inversion.solver = {step.tolerance(), step.max_iterations(), solver_precision(step.precision(), step.reconstruct())};
  if (step.has_heavy_quark_tolerance()) inversion.solver.heavy_quark_tolerance = step.heavy_quark_tolerance();
  return inversion;
}

}  // namespace

void run_step(const v1::Invert& step, StepContext& context) {
  const GaugeField& u = context.configuration.links();
  StaggeredOperator& d = context.quarks.operator_on(u);
  const std::optional<QuarkSmearing> smearing = context.quarks.smearing_on(u);
  Inversion inversion = inversion_of(step, context.configuration.identity());
  if (smearing) inversion.smearing = &*smearing;
  std::optional<PropagatorFile> file;
  if (step.save()) {
    file.emplace(context.run, formats::PropagatorDescription{u.lattice().extents(), u.colours(), inversion.masses,
                                                             positions_of(step.source())});
  }

  const int masses = static_cast<int>(inversion.masses.size());
  const int positions = static_cast<int>(inversion.sources.size());
  const int times = u.lattice().extents()[kTime];
  std::vector<double> traces(masses);
  std::vector<double> pions(masses * times);
  std::vector<double> pions_by_position(masses * positions * times);
  const auto receive = [&](int position, int mass, Propagator propagator) {
    traces[mass] += propagator.trace / positions;
    for (int t = 0; t < times; ++t) {
      pions[mass * times + t] += propagator.pion[t] / positions;
      pions_by_position[(mass * positions + position) * times + t] = propagator.pion[t];
    }
    if (file) file->add(propagator.x);
    context.quarks.offer(std::move(propagator));
  };
  const InversionReport report = invert(d, inversion, receive, context.pulse);

  const auto by_mass = [&](std::vector<int> shape) {
    if (!step.masses().empty()) shape.insert(shape.begin(), masses);
    return shape;
  };
  Observables& observables = context.observables;
  observables.add("iterations", report.iterations);
  observables.add("residual", report.residual);
  if (step.has_heavy_quark_tolerance()) observables.add("heavy_quark_residual", report.heavy_quark_residual);
  observables.add("pion", by_mass({times}), pions);
  observables.add("trace", by_mass({}), traces);
  if (!step.source().positions().empty()) {
    observables.add("pion_by_position", by_mass({positions, times}), pions_by_position);
  }
  if (!file) return;
  v1::SavedFile& saved = *context.result.add_files();
  saved.set_extension("h5");
  saved.set_blob(file->store());
}

}  // namespace quarry::worker
