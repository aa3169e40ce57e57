#include <algorithm>
#include <numeric>

#include "kernels/measure/mesons.h"
#include "kernels/measure/nucleon.h"

namespace quarry {
namespace {

/// `colour_source` has the N vectors that every spin shares.
Propagator propagator_from(WilsonSolver& solver, const Field& colour_source, const Coordinate& position,
                           InversionReport& report) {
  const Lattice& lattice = colour_source.lattice();
  const int colours = colour_source.rhs_count();
  const int columns = kSpins * colours;
  Propagator propagator{Field::zero(colour_source.shape().of(SiteType::spinor(colours)), columns), position, {}, 0};
  for (int first = 0; first < columns; first += colours) {
    copy_components(propagator.x, {first, first}, colour_source, {}, colours, colours);
  }
  // Columns are summed one by one, so that the size of a batch changes no bit.
  solve_columns(solver, propagator.x, report, [&](const Field& eta, const WilsonSolution& solution) {
    for (const double overlap : real_dot(eta, solution.quark)) propagator.trace += overlap;
    for (int s = 0; solution.midpoint && s < eta.rhs_count(); ++s) {
      Field column(eta.shape());
      copy_rhs(column, 0, *solution.midpoint, s, 1);
      propagator.midpoint.resize(lattice.extents()[kTime]);
      std::ranges::transform(propagator.midpoint, from_source(norm2_by_time(column), position),
                             propagator.midpoint.begin(), std::plus());
    }
  });
  return propagator;
}

void smear_sink(Propagator& propagator, const QuarkSmearing& smearing, const Progress& progress) {
  Field& x = propagator.x;
  const int colours = x.colours();
  Field one_spin(x.shape().of(SiteType::colour_vector(colours)), x.rhs_count());
  for (int spin = 0; spin < kSpins; ++spin) {
    copy_components(one_spin, {}, x, {.component = spin * colours}, x.rhs_count(), colours);
    smearing.apply(one_spin, progress);
    copy_components(x, {.component = spin * colours}, one_spin, {}, x.rhs_count(), colours);
  }
  // The midpoint correlator is not smeared, so its ratio to a smeared pion would not be the residual mass.
  propagator.midpoint.clear();
}

}  // namespace

void solve_columns(WilsonSolver& solver, Field& columns, InversionReport& report,
                   const std::function<void(const Field& eta, const WilsonSolution&)>& each) {
  for (int first = 0; first < columns.rhs_count(); first += solver.rhs_at_once()) {
    const int count = std::min(solver.rhs_at_once(), columns.rhs_count() - first);
    Field eta(columns.shape(), count);
    copy_rhs(eta, 0, columns, first, count);
    const WilsonSolution solution = solver.solve(eta);
    copy_rhs(columns, first, solution.quark, 0, count);
    report.iterations += std::accumulate(solution.iterations.begin(), solution.iterations.end(), 0.0);
    report.residual = std::max(report.residual, solution.residual);
    report.heavy_quark_residual = std::max(report.heavy_quark_residual, solution.heavy_quark_residual);
    if (each) each(eta, solution);
  }
}

InversionReport invert(WilsonFermion& m, const Inversion& inversion, const PropagatorSink& receive,
                       const Progress& progress) {
  const int colours = m.colours();
  const int sources = static_cast<int>(inversion.sources.size());
  InversionReport report;
  for (int source = 0; source < sources; ++source) {
    const Coordinate& position = inversion.sources[source].position;
    Field colour_source(m.links().colour_vectors(Sites::all), colours);
    fill_source(colour_source, inversion.sources[source]);
    if (inversion.smearing != nullptr) inversion.smearing->apply(colour_source, progress);
    for (int mass = 0; mass < std::ssize(inversion.masses); ++mass) {
      WilsonSolver solver(m, inversion.masses[mass], inversion.solver, progress);
      Propagator propagator = propagator_from(solver, colour_source, position, report);
      if (inversion.sink_smearing != nullptr) smear_sink(propagator, *inversion.sink_smearing, progress);
      propagator.pion = from_source(norm2_by_time(propagator.x), position);
      if (colours == 3) {
        propagator.nucleon = sum_by_time(nucleon_density(propagator, m.action().boundary[kTime]), position, {});
      }
      receive(source, mass, std::move(propagator));
    }
  }
  report.columns = sources * kSpins * colours;
  return report;
}

}  // namespace quarry
