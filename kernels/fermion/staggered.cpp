#include "kernels/fermion/staggered.h"

#include <cmath>

#include "kernels/gauge/link_maps.h"
#include "kernels/gauge/paths.h"
#include "kernels/lattice/errors.h"

namespace quarry {
namespace {

/// The weight of each path in a class, named by its links.
struct PathWeights {
  double one, three, five, seven, lepage, naik;
};

constexpr PathWeights kFat7{1.0 / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, 0, 0};

PathWeights asqtad_weights(double u0) {
  const double u2 = u0 * u0;
  return {5.0 / 8, 1 / (16 * u2), 1 / (64 * u2 * u2), 1 / (384 * u2 * u2 * u2), -1 / (16 * u2 * u2), -1 / (24 * u2)};
}

PathWeights second_level_weights(double epsilon) {
  return {1 + epsilon / 8, kFat7.three, kFat7.five, kFat7.seven, -1.0 / 8, -(1 + epsilon) / 24};
}

/// With S_nu(X) the two staples along nu around X, the paths nest as in Horner's rule:
///   F = one U + sum over nu of S_nu(three U + sum over rho of S_rho(five U + seven S_sigma(U))),
/// which takes 48 products for a link, where one staple after another takes 156.
class Fattening {
 public:
  /// Between exactly unitary links, Lepage's paths along nu are S_nu(S_nu(U)) - 2 U, which costs nothing more.
  Fattening(const GaugeField& u, const PathWeights& weights, bool is_unitary)
      : u_(u), weights_(weights), nested_lepage_(is_unitary ? weights.lepage : 0) {
    for (int i = 0; i < kSides; ++i) {
      inner_.push_back(Field::like(u[0]));
      middle_.push_back(Field::like(u[0]));
    }
  }

  void make(Field& fat, int mu) {
    const auto side = [&](int i) { return (mu + 1 + i) % kDirections; };
    const auto alone = [&](const Field& links, double weight) { return std::vector{Path{{{&links, mu, 1}}, weight}}; };
    const auto add_staples = [&](std::vector<Path>& paths, int i, const Field& top, double weight) {
      for (const int sign : {1, -1}) paths.push_back(staple(u_[side(i)], side(i), sign, top, mu, weight));
    };

    for (int i = 0; i < kSides; ++i) {
      std::vector<Path> paths = alone(u_[mu], weights_.five);
      add_staples(paths, i, u_[mu], weights_.seven);
      sum_paths(inner_[i], u_.colours(), paths);
    }
    // S_nu(U) is (inner - five U) / seven.
    const double of_inner = nested_lepage_ / weights_.seven;
    for (int i = 0; i < kSides; ++i) {
      std::vector<Path> paths = alone(u_[mu], weights_.three - of_inner * weights_.five);
      if (of_inner != 0) paths.push_back(alone(inner_[i], of_inner).front());
      add_staples(paths, (i + 1) % kSides, inner_[(i + 2) % kSides], 1);
      add_staples(paths, (i + 2) % kSides, inner_[(i + 1) % kSides], 1);
      sum_paths(middle_[i], u_.colours(), paths);
    }
    std::vector<Path> paths = alone(u_[mu], weights_.one - 2 * kSides * nested_lepage_);
    for (int i = 0; i < kSides; ++i) {
      add_staples(paths, i, middle_[i], 1);
      if (weights_.lepage != nested_lepage_) add_lepage_paths(paths, mu, side(i));
    }
    sum_paths(fat, u_.colours(), paths);
  }

 private:
  static constexpr int kSides = kDirections - 1;

  void add_lepage_paths(std::vector<Path>& paths, int mu, int nu) const {
    for (const int sign : {1, -1}) {
      const Leg out{&u_[nu], nu, sign};
      const Leg back{&u_[nu], nu, -sign};
      paths.push_back({{out, out, {&u_[mu], mu, 1}, back, back}, weights_.lepage});
    }
  }

  const GaugeField& u_;
  PathWeights weights_;
  double nested_lepage_;
  std::vector<Field> inner_, middle_;
};

void add_improved_terms(Hop& hop, const GaugeField& u, const PathWeights& weights, bool is_unitary) {
  Field links = Field::like(u[0]);
  for (int mu = 0; mu < kDirections && weights.naik != 0; ++mu) {
    const Leg leg{&u[mu], mu, 1};
    sum_paths(links, u.colours(), {{{leg, leg, leg}, weights.naik}});
    hop.add_term(links, mu, 3);
  }
  hop.declare_unitary(std::abs(weights.naik));
  Fattening fattening(u, weights, is_unitary);
  for (int mu = 0; mu < kDirections; ++mu) {
    fattening.make(links, mu);
    hop.add_term(links, mu, 1);
  }
}

/// HISQ's first level: Fat7, projected into U(N).
GaugeField first_level(const GaugeField& u) {
  GaugeField w(u.lattice(), {u.colours(), false});
  Fattening fattening(u, kFat7, false);
  for (int mu = 0; mu < kDirections; ++mu) {
    fattening.make(w[mu], mu);
    project_into_group(w[mu], w.group());
    if (!std::isfinite(norm2(w[mu]).front())) {
      throw NumericalError("a fattened link is singular or not finite, so HISQ cannot project it");
    }
  }
  return w;
}

}  // namespace

Hop staggered_hop(const GaugeField& u, const StaggeredAction& action) {
  Hop hop(u.colours(), Hop::Signs::staggered, action.boundary);
  switch (action.kind) {
    case StaggeredAction::Kind::naive:
      for (int mu = 0; mu < kDirections; ++mu) hop.add_term(u[mu], mu, 1);
      hop.declare_unitary(1);
      break;
    case StaggeredAction::Kind::asqtad:
      // Links from a 32-bit file are unitary only to 1e-7, and are used as read.
      add_improved_terms(hop, u, asqtad_weights(action.u0), false);
      break;
    case StaggeredAction::Kind::hisq:
      add_improved_terms(hop, first_level(u), second_level_weights(action.naik_epsilon), true);
      break;
  }
  return hop;
}

}  // namespace quarry
