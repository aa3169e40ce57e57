#include "kernels/dirac/staggered.h"

#include <cmath>

#include "kernels/dirac/fattening.h"
#include "kernels/dirac/outer_product.h"
#include "kernels/dirac/staggered_dslash.h"
#include "kernels/field/errors.h"
#include "kernels/gauge/link_maps.h"

namespace quarry {
namespace {

constexpr PathWeights kFat7{1.0 / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, 0, 0};

PathWeights asqtad_weights(double u0) {
  const double u2 = u0 * u0;
  return {5.0 / 8, 1 / (16 * u2), 1 / (64 * u2 * u2), 1 / (384 * u2 * u2 * u2), -1 / (16 * u2 * u2), -1 / (24 * u2)};
}

PathWeights second_level_weights(double epsilon) {
  return {1 + epsilon / 8, kFat7.three, kFat7.five, kFat7.seven, -1.0 / 8, -(1 + epsilon) / 24};
}

DslashLinks naive_links(const GaugeField& u, const Coordinate& boundary) {
  DslashLinks dslash(u.lattice(), u.colours(), kDirections, DslashLinks::Signs::staggered, boundary);
  for (int mu = 0; mu < kDirections; ++mu) dslash.add_term(u[mu], mu, 1);
  dslash.declare_unitary(1);
  return dslash;
}

DslashLinks improved_links(const GaugeField& u, const Coordinate& boundary, const PathWeights& weights,
                           bool is_unitary) {
  const int long_terms = weights.naik == 0 ? 0 : kDirections;
  DslashLinks dslash(u.lattice(), u.colours(), long_terms + kDirections, DslashLinks::Signs::staggered, boundary);
  Field links = Field::like(u[0]);
  Fattening fattening(u, weights, is_unitary);
  for (int mu = 0; mu < long_terms; ++mu) {
    fattening.make_long(links, mu);
    dslash.add_term(links, mu, 3);
  }
  dslash.declare_unitary(std::abs(weights.naik));
  for (int mu = 0; mu < kDirections; ++mu) {
    fattening.make_fat(links, mu);
    dslash.add_term(links, mu, 1);
  }
  return dslash;
}

/// HISQ's first level: Fat7, projected into U(N). `unprojected` may be null.
GaugeField first_level(const GaugeField& u, GaugeField* unprojected = nullptr) {
  GaugeField w(u.lattice(), {u.colours(), false});
  Fattening fattening(u, kFat7, false);
  for (int mu = 0; mu < kDirections; ++mu) {
    fattening.make_fat(w[mu], mu);
    if (unprojected != nullptr) (*unprojected)[mu].assign(w[mu]);
    project_into_group(w[mu], w.group());
    if (!std::isfinite(norm2(w[mu]).front())) {
      throw NumericalError("a fattened link is singular or not finite, so HISQ cannot project it");
    }
  }
  return w;
}

void pull_back_improved(FatLinkGradient of_links, const GaugeField& u, const PathWeights& weights, bool is_unitary,
                        LinkGradient& gradient) {
  Fattening fattening(u, weights, is_unitary);
  for (int mu = 0; mu < kDirections; ++mu) {
    fattening.pull_back_long(of_links.of_long[mu].field(), mu, gradient);
    fattening.pull_back_fat(of_links.of_fat[mu].field(), mu, gradient);
  }
}

void pull_back_hisq(FatLinkGradient of_links, const GaugeField& u, double epsilon, LinkGradient& gradient) {
  LinkGradient of_level = zero_gradient(u);
  {
    GaugeField x(u.lattice(), u.group());
    const GaugeField w = first_level(u, &x);
    pull_back_improved(std::move(of_links), w, second_level_weights(epsilon), true, of_level);
    for (int mu = 0; mu < kDirections; ++mu) pull_back_projection(of_level[mu].field(), x[mu], w[mu]);
  }
  Fattening fattening(u, kFat7, false);
  for (int mu = 0; mu < kDirections; ++mu) fattening.pull_back_fat(of_level[mu].field(), mu, gradient);
}

}  // namespace

void FatLinkGradient::add(const DslashLinks& d, const Field& x, const Scalars& weights) {
  Field y(x.shape().on(Sites::odd), x.rhs_count());
  staggered_dslash(d, y, x);
  // d|y|^2 = 2 Re y† dD x
  for (const auto& [gradient, distance] : {std::pair{&of_fat, 1}, {&of_long, 3}}) {
    if (distance == 3 && action.kind == StaggeredAction::Kind::naive) break;
    add_outer_products(*gradient, {y, x, weights, 2, action.boundary}, distance);
    add_outer_products(*gradient, {x, y, weights, -2, action.boundary}, distance);
  }
}

void pull_back(FatLinkGradient of_links, const GaugeField& u, LinkGradient& gradient) {
  const StaggeredAction action = of_links.action;
  switch (action.kind) {
    case StaggeredAction::Kind::naive:
      for (int mu = 0; mu < kDirections; ++mu) gradient[mu].add({{{{&of_links.of_fat[mu].field(), mu, 1}}}});
      return;
    case StaggeredAction::Kind::asqtad:
      return pull_back_improved(std::move(of_links), u, asqtad_weights(action.u0), false, gradient);
    case StaggeredAction::Kind::hisq:
      return pull_back_hisq(std::move(of_links), u, action.naik_epsilon, gradient);
  }
}

DslashLinks staggered_links(const GaugeField& u, const StaggeredAction& action) {
  switch (action.kind) {
    case StaggeredAction::Kind::naive:
      return naive_links(u, action.boundary);
    case StaggeredAction::Kind::asqtad:
      // Links from a 32-bit file are unitary only to 1e-7, and are used as read.
      return improved_links(u, action.boundary, asqtad_weights(action.u0), false);
    case StaggeredAction::Kind::hisq:
      return improved_links(first_level(u), action.boundary, second_level_weights(action.naik_epsilon), true);
  }
  throw std::logic_error("unknown staggered action");
}

}  // namespace quarry
