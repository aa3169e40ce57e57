// The smallest loops. Traces are divided by N and averaged over sites. Collective.
#pragma once

#include <complex>

#include "kernels/gauge/gauge_field.h"

namespace quarry {

struct Plaquettes {
  /// Re tr P in all six planes, the three without t, and the three with t.
  double all, spatial, temporal;
  /// The mean of |tr P / N|^2 over all six planes.
  double adjoint;
  /// Re tr U over all links.
  double link_trace;
};

Plaquettes measure_plaquettes(const GaugeField& u);

/// Returns the mean of tr U_t(x, 0) U_t(x, 1) ... U_t(x, T - 1) / N.
std::complex<double> measure_polyakov_loop(const GaugeField& u);

}  // namespace quarry
