// A quark propagator from one source, and what is measured on it alone. Collective.
#pragma once

#include <optional>
#include <vector>

#include "kernels/dirac/quark_smearing.h"
#include "kernels/dirac/source.h"
#include "kernels/dirac/staggered_solver.h"
#include "kernels/dirac/wilson_solver.h"

namespace quarry {

struct Propagator {
  /// On all sites, with a source for each colour, and for each spin if it has them.
  Field x;
  Coordinate position;
  /// |x|^2 over all sources, on each time slice counted from the source.
  std::vector<double> pion;
  /// Re b† x over all sources.
  double trace;
  /// With spin and three colours.
  std::vector<double> nucleon{};
  /// As `pion`, for the middle of a domain wall.
  std::vector<double> midpoint{};
};

struct Inversion {
  std::vector<double> masses;
  std::vector<QuarkSource> sources{{}};
  /// Of the sources, or null.
  const QuarkSmearing* smearing = nullptr;
  SolverSettings solver{};
  /// Of the solutions, or null. `trace` is taken before it.
  const QuarkSmearing* sink_smearing = nullptr;
};

struct InversionReport {
  /// The mean of all sources and colours.
  double iterations = 0;
  double residual = 0;
  double heavy_quark_residual = 0;
};

using PropagatorSink = std::function<void(int source, int mass, Propagator)>;

/// They hand over the propagators source by source, and for each mass by mass. They throw NumericalError.
InversionReport invert(StaggeredFermion& d, const Inversion& inversion, const PropagatorSink& receive,
                       const Progress& progress);
InversionReport invert(WilsonFermion& m, const Inversion& inversion, const PropagatorSink& receive,
                       const Progress& progress);

/// Replaces each source of `columns` by the quark that it gives, batch by batch. `each` sees a batch and its solution.
void solve_columns(WilsonSolver& solver, Field& columns, InversionReport& report,
                   const std::function<void(const Field& eta, const WilsonSolution&)>& each = {});

/// Slices that are counted from 0, as counted from the source.
inline std::vector<double> from_source(std::vector<double> slices, const Coordinate& position) {
  std::ranges::rotate(slices, slices.begin() + position[kTime]);
  return slices;
}

}  // namespace quarry
