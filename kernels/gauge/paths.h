// Weighted sums of products of links along any short paths: staples, rectangles, clover leaves.
#pragma once

#include <vector>

#include "kernels/gauge/colouring.h"
#include "kernels/gauge/gauge_field.h"

namespace quarry {

/// One step along mu, over a field of links in that direction. A step back takes the adjoint.
struct Leg {
  const Field* links;
  int mu;
  int sign;
};

struct Path {
  std::vector<Leg> legs;
  double weight = 1;
  /// Which of the site's matrices it adds to.
  int part = 0;
};

/// Up along nu, along mu, and down again.
inline Path staple(const Field& side, int nu, int sign, const Field& top, int mu, double weight = 1) {
  return {{{&side, nu, sign}, {&top, mu, 1}, {&side, nu, -sign}}, weight};
}

/// The staples from x to x + mu in the planes with the first `directions` directions.
std::vector<Path> staples_of(const GaugeField& u, int mu, int directions = kDirections, double weight = 1);

/// The four plaquettes from x to x that turn like U_mu(x) U_nu(x + mu) U_mu(x + nu)† U_nu(x)†.
std::vector<Path> clover_leaves(const GaugeField& u, int mu, int nu);

/// Sets each part of `out` at x to the sum of its paths from x. Paths come in order of their parts, and reach
/// at most two sites. Packs with no site in the pass are skipped. In any precision. Collective.
void sum_paths(Field& out, int colours, const std::vector<Path>& paths, const Pass& pass = {});

}  // namespace quarry
