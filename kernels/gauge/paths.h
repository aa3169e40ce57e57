// Weighted sums of products of links along any short paths: staples, rectangles, clover leaves.
#pragma once

#include <vector>

#include "kernels/gauge/colouring.h"
#include "kernels/gauge/gauge_field.h"

namespace quarry {

/// One step over a field of matrices, each of which goes from x to x + span. A step back takes the adjoint.
struct PathStep {
  PathStep(const Field* field, int mu, int step_sign) : links(field), span(step(mu)), sign(step_sign) {}
  PathStep(const Field& field, const Coordinate& field_span) : links(&field), span(field_span), sign(1) {}

  [[nodiscard]] PathStep reversed() const {
    PathStep back = *this;
    back.sign = -sign;
    return back;
  }

  [[nodiscard]] Coordinate end_from(Coordinate x) const {
    for (int mu = 0; mu < kDirections; ++mu) x[mu] += sign * span[mu];
    return x;
  }

  const Field* links;
  Coordinate span;
  int sign;
};

struct Path {
  std::vector<PathStep> steps;
  double weight = 1;
  /// Which of the site's matrices it adds to.
  int part = 0;
  /// Every leg is in SU(N). For N = 3, last rows are then rebuilt, which is cheaper than reading and multiplying them.
  bool is_special = false;
};

/// Adds what a field holds at x, so that a sum can go on from itself.
inline Path value_of(const Field& field) { return {{PathStep(field, {})}}; }

/// Up along nu, along mu, and down again.
inline Path staple(const Field& side, int nu, int sign, const Field& top, int mu, double weight = 1) {
  return {{{&side, nu, sign}, {&top, mu, 1}, {&side, nu, -sign}}, weight};
}

inline std::vector<Path> in_group(std::vector<Path> paths, bool is_special) {
  for (Path& path : paths) path.is_special = is_special;
  return paths;
}

/// The staples from x to x + mu in the planes with the first `directions` directions.
std::vector<Path> staples_of(const GaugeField& u, int mu, int directions = kDirections, double weight = 1);

/// The four plaquettes from x to x that turn like U_mu(x) U_nu(x + mu) U_mu(x + nu)† U_nu(x)†.
std::vector<Path> clover_leaves(const GaugeField& u, int mu, int nu);

/// Sets each part of `out` at x to the sum of its paths from x. Paths come in order of their parts, and reach at most
/// two sites. They may read `out` at x alone, and with several parts have at most 128 steps in all.
struct PathTask {
  Field* out;
  std::vector<Path> paths;
};

/// As if one after another, but tasks that do not depend on each other share a pass over memory. Their fields have the
/// same sites. Packs with no site in `pass` are skipped. In any precision. Collective.
void sum_paths(const std::vector<PathTask>& tasks, const Pass& pass = {});

inline void sum_paths(Field& out, const std::vector<Path>& paths, const Pass& pass = {}) {
  sum_paths({{&out, paths}}, pass);
}

}  // namespace quarry
