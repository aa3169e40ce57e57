// Planar Wilson loops: Re tr / N of rectangles, averaged over sites. Collective.
#pragma once

#include <vector>

#include "kernels/field/errors.h"
#include "kernels/gauge/gauge_field.h"

namespace quarry {

struct WilsonLoops {
  /// The space-time loops, as [R - 1][T - 1], averaged over R along x, y and z.
  std::vector<double> space_time;
  /// The loops as [I - 1][J - 1], averaged over all 12 ordered planes.
  std::vector<double> all_planes;
  /// The largest I and J, which is half the smallest extent, but at most max_r.
  int all_planes_size;
};

WilsonLoops measure_wilson_loops(const GaugeField& u, int max_r, int max_t, const Progress& progress);

/// The loops [I - 1][J - 1] with I links along mu and J along nu. Each costs two products, whatever its size.
std::vector<double> measure_loops_in_plane(const GaugeField& u, int mu, int nu, int max_i, int max_j,
                                           const Progress& progress);

}  // namespace quarry
