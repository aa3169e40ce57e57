#include <algorithm>
#include <numeric>

#include "kernels/measure/mesons.h"
#include "kernels/measure/nucleon.h"

namespace quarry {
namespace {

/// `colour_source` has the N vectors that every spin shares.
Propagator solve_columns(WilsonSolver& solver, const Field& colour_source, const Coordinate& position,
                         InversionReport& report) {
  const Lattice& lattice = colour_source.lattice();
  const int colours = colour_source.depth();
  const int columns = kSpins * colours;
  const int at_once = solver.sources_at_once();
  Propagator propagator{{lattice, Sites::all, columns, columns}, position, {}, 0};
  for (int first = 0; first < columns; first += at_once) {
    Field eta(lattice, Sites::all, columns, at_once);
    set_zero(eta, kAllSources);
    for (int i = 0; i < at_once; ++i) {
      const int colour = (first + i) % colours;
      copy_components(eta, {i, first + i - colour}, colour_source, {colour}, 1, colours);
    }

    const WilsonSolution solution = solver.solve(eta);
    copy_sources(propagator.x, first, solution.quark, 0, at_once);
    for (const double overlap : real_dot(eta, solution.quark)) propagator.trace += overlap;
    if (solution.midpoint) {
      propagator.midpoint.resize(lattice.extents()[kTime]);
      propagator.midpoint = plus(propagator.midpoint, from_source(norm2_by_time(*solution.midpoint), position));
    }
    report.iterations += std::accumulate(solution.iterations.begin(), solution.iterations.end(), 0.0) / columns;
    report.residual = std::max(report.residual, solution.residual);
  }
  return propagator;
}

void smear_sink(Propagator& propagator, const QuarkSmearing& smearing, const Pulse& pulse) {
  Field& x = propagator.x;
  const int colours = x.components() / kSpins;
  Field one_spin(x.lattice(), Sites::all, colours, x.depth());
  for (int spin = 0; spin < kSpins; ++spin) {
    copy_components(one_spin, {}, x, {.component = spin * colours}, x.depth(), colours);
    smearing.apply(one_spin, pulse);
    copy_components(x, {.component = spin * colours}, one_spin, {}, x.depth(), colours);
  }
  // Beside a smeared pion it would not give the residual mass.
  propagator.midpoint.clear();
}

}  // namespace

InversionReport invert(WilsonOperator& m, const Inversion& inversion, const PropagatorSink& receive,
                       const Pulse& pulse) {
  const int colours = m.exact().colours();
  const int sources = static_cast<int>(inversion.sources.size());
  InversionReport report;
  for (int source = 0; source < sources; ++source) {
    const Coordinate& position = inversion.sources[source].position;
    Field colour_source = m.exact().quark_field(Sites::all, colours);
    fill_source(colour_source, inversion.sources[source]);
    if (inversion.smearing != nullptr) inversion.smearing->apply(colour_source, pulse);
    for (int mass = 0; mass < std::ssize(inversion.masses); ++mass) {
      WilsonSolver solver(m, inversion.masses[mass], inversion.solver, pulse);
      Propagator propagator = solve_columns(solver, colour_source, position, report);
      if (inversion.sink_smearing != nullptr) smear_sink(propagator, *inversion.sink_smearing, pulse);
      propagator.pion = from_source(norm2_by_time(propagator.x), position);
      if (colours == 3) {
        propagator.nucleon = sum_by_time(nucleon_density(propagator, m.action().boundary[kTime]), position, {});
      }
      receive(source, mass, std::move(propagator));
    }
  }
  report.iterations /= sources;
  return report;
}

}  // namespace quarry
