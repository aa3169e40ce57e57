// A staggered quark propagator from one source, and what is measured on it alone. Collective.
#pragma once

#include <optional>
#include <vector>

#include "kernels/fermion/quark_smearing.h"
#include "kernels/fermion/source.h"
#include "kernels/solver/staggered_solver.h"

namespace quarry {

struct Propagator {
  /// On all sites, with a source for each colour.
  Field x;
  Coordinate position;
  /// |x|^2 over all colours, on each time slice counted from the source.
  std::vector<double> pion;
  /// Re b† x over all colours, which is 2m times the sum of `pion`.
  double trace;
};

struct Inversion {
  std::vector<double> masses;
  std::vector<QuarkSource> sources{{}};
  /// Of the sources, or null.
  const QuarkSmearing* smearing = nullptr;
  SolverSettings solver{};
};

struct InversionReport {
  /// The mean of all sources and colours.
  double iterations = 0;
  double residual = 0;
  double heavy_quark_residual = 0;
};

/// The vectors that are solved for together, over all masses. More would gain little speed for their memory.
inline constexpr int kVectorsAtOnce = 12;

/// Hands over the propagators source by source, and for each mass by mass. Throws NumericalError.
InversionReport invert(StaggeredOperator& d, const Inversion& inversion,
                       const std::function<void(int source, int mass, Propagator)>& receive, const Pulse& pulse);

}  // namespace quarry
