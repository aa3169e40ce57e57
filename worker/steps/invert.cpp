#include "common/job/quarks.h"
#include "worker/steps/keys.h"
#include "worker/steps/step.h"
#include "worker/transfer/propagator_file.h"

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

Inversion inversion_of(const v1::Invert& step, const StepContext& context) {
  Inversion inversion{masses_of(step), {}};
  for (const Coordinate& position : positions_of(step.source())) {
    inversion.sources.push_back({source_shape(step.source().type()), position,
                                 step_key(context.configuration.identity(), step.source().seed())});
  }
  inversion.solver = context.quarks.solver_settings(step);
  if (step.has_heavy_quark_tolerance()) inversion.solver.heavy_quark_tolerance = step.heavy_quark_tolerance();
  return inversion;
}

}  // namespace

void run_step(const v1::Invert& step, StepContext& context) {
  const GaugeField& u = context.configuration.links();
  QuarkOperator& quark = context.quarks.operator_on(u);
  Inversion inversion = inversion_of(step, context);
  std::optional<QuarkSmearing> at_source;
  std::optional<QuarkSmearing> at_sink;
  if (step.source().has_smearing()) {
    inversion.smearing = &at_source.emplace(context.quarks.smearing_on(u, step.source().smearing()));
  }
  if (step.has_sink())
    inversion.sink_smearing = &at_sink.emplace(context.quarks.smearing_on(u, step.sink().smearing()));
  std::optional<PropagatorFile> file;
  if (step.save()) {
    file.emplace(context.run, formats::PropagatorDescription{
                                  u.lattice().extents(), (is_wilson_type(step.fermion()) ? kSpins : 1) * u.colours(),
                                  inversion.masses, positions_of(step.source())});
  }

  const int masses = static_cast<int>(inversion.masses.size());
  const int positions = static_cast<int>(inversion.sources.size());
  const int times = u.lattice().extents()[kTime];
  std::vector<double> traces(masses);
  std::vector<double> pions;
  std::vector<double> nucleons;
  std::vector<double> midpoints;
  std::vector<double> pions_by_position(masses * positions * times);
  const auto receive = [&](int position, int mass, Propagator propagator) {
    traces[mass] += propagator.trace / positions;
    const auto average = [&](std::vector<double>& means, const std::vector<double>& slices) {
      means.resize(masses * slices.size());
      for (std::size_t t = 0; t < slices.size(); ++t) means[mass * slices.size() + t] += slices[t] / positions;
    };
    average(pions, propagator.pion);
    average(nucleons, propagator.nucleon);
    average(midpoints, propagator.midpoint);
    std::ranges::copy(propagator.pion, &pions_by_position[(mass * positions + position) * times]);
    if (file) file->add(propagator.x);
    context.quarks.offer(std::move(propagator));
  };
  const InversionReport report =
      std::visit([&](auto& m) { return invert(m, inversion, receive, context.progress); }, quark);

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
  if (!nucleons.empty()) observables.add("nucleon", by_mass({times}), nucleons);
  if (!midpoints.empty()) observables.add("midpoint", by_mass({times}), midpoints);
  if (!step.source().positions().empty()) {
    observables.add("pion_by_position", by_mass({positions, times}), pions_by_position);
  }
  if (!file) return;
  v1::SavedFile& saved = *context.result.add_files();
  saved.set_extension("h5");
  saved.set_blob(file->store());
}

}  // namespace quarry::worker
