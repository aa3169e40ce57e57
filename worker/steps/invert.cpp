#include <spdlog/spdlog.h>

#include "common/job/quarks.h"
#include "common/job/task_ranks.h"
#include "kernels/dirac/solver_choice.h"
#include "kernels/measure/propagators_in_groups.h"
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

/// The step's operator and smearings on one lattice.
class Inverter {
 public:
  /// links(name) gives a field on that lattice.
  Inverter(const v1::Step& step, Inversion inversion, Quarks& quarks, const auto& links)
      : inversion_(std::move(inversion)), quark_(quarks.operator_on(links(field_seen_by(step)))) {
    const auto make = [&](const v1::QuarkSmearing& smearing) {
      return quarks.smearing_on(links(field_seen_by(smearing, step)), smearing);
    };
    if (step.invert().source().has_smearing()) at_source_.emplace(make(step.invert().source().smearing()));
    if (step.invert().has_sink()) at_sink_.emplace(make(step.invert().sink().smearing()));
  }

  InversionReport operator()(std::vector<QuarkSource> sources, const PropagatorSink& receive,
                             const Progress& progress) {
    inversion_.sources = std::move(sources);
    inversion_.smearing = at_source_ ? &*at_source_ : nullptr;
    inversion_.sink_smearing = at_sink_ ? &*at_sink_ : nullptr;
    return std::visit([&](auto& m) { return invert(m, inversion_, receive, progress); }, quark_);
  }

 private:
  Inversion inversion_;
  QuarkOperator& quark_;
  std::optional<QuarkSmearing> at_source_, at_sink_;
};

/// The number of groups of ranks that share the sources. They give the same bits as all ranks together.
int groups_for(const v1::Invert& step, const Inversion& inversion, int at_once, const StepContext& context) {
  const v1::Pool& pool = context.run.pool;
  const auto has_modes = [&](double mass) { return context.quarks.has_modes(mass); };
  if (!pool.grid().empty() || std::ranges::any_of(inversion.masses, has_modes)) return 1;
  const int columns = spins_of(step.fermion()) * context.run.group().colours;
  const std::uint64_t held_site_bytes =
      complex_bytes(Precision::float64) * columns * columns * at_once * inversion.masses.size();
  const int shares =
      (static_cast<int>(inversion.sources.size()) - 1) / (inversion.solver.has_fixed_batch ? at_once : 1) + 1;
  const int count = source_groups(context.run.task.job(), pool, shares, held_site_bytes);
  if (count == 1 || inversion.solver.choice.multigrid.levels.empty()) return count;
  // Each group would need a set-up of its own.
  auto& m = std::get<WilsonFermion>(context.quarks.operator_on(context.configuration.links()));
  const double lightest = std::ranges::min(inversion.masses);
  return method_for(m, lightest, inversion.solver, context.progress) == SolverMethod::multigrid ? 1 : count;
}

InversionReport solve_all(const v1::Invert& step, const Inversion& inversion, const PropagatorSink& receive,
                          StepContext& context) {
  const GaugeField& u = context.configuration.links();
  const int at_once = is_wilson_type(step.fermion()) ? 1 : staggered_sources_at_once(inversion, u.colours());
  const int count = groups_for(step, inversion, at_once, context);
  const v1::Step& whole_step = context.run.task.job().step(context.index);
  if (count == 1) {
    const auto links = [&](const std::string& name) -> const GaugeField& { return context.configuration.links(name); };
    return Inverter(whole_step, inversion, context.quarks, links)(inversion.sources, receive, context.progress);
  }

  if (context.run.comm.leads())
    spdlog::info("{} groups of ranks share the sources of {:?}", count, context.run.activity);
  const RankGroups& groups = u.lattice().in_groups(count);
  std::map<std::string, GaugeField> copies;
  for (const std::string& name : fields_read_by(whole_step)) {
    GaugeField& copy = copies.try_emplace(name, groups.lattice(), u.group()).first->second;
    for (int mu = 0; mu < kDirections; ++mu) copy[mu] = groups.copy_to_all(context.configuration.links(name)[mu]);
  }
  Quarks quarks = context.quarks.copy_for(groups);
  Inverter inverter(whole_step, inversion, quarks,
                    [&](const std::string& name) -> const GaugeField& { return copies.at(name); });
  return invert_in_groups(groups, inversion, at_once, std::ref(inverter), receive, context.progress);
}

}  // namespace

void run_step(const v1::Invert& step, StepContext& context) {
  const GaugeField& u = context.configuration.links();
  const Inversion inversion = inversion_of(step, context);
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
  const InversionReport report = solve_all(step, inversion, receive, context);

  const auto by_mass = [&](std::vector<int> shape) {
    if (!step.masses().empty()) shape.insert(shape.begin(), masses);
    return shape;
  };
  Observables& observables = context.observables;
  observables.add("iterations", report.mean_iterations());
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
