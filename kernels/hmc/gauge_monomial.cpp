#include "kernels/hmc/gauge_monomial.h"

#include <cmath>

#include "kernels/gauge/link_maps.h"
#include "kernels/measure/plaquette.h"

namespace quarry {
namespace {

/// Both ways along the axes above `least` that are not `other`.
std::vector<PathStep> steps_along(const GaugeField& u, int least, int other) {
  std::vector<PathStep> steps;
  for (int nu = least; nu < kDirections; ++nu) {
    if (nu != other) steps.insert(steps.end(), {{&u[nu], nu, 1}, {&u[nu], nu, -1}});
  }
  return steps;
}

PathStep twice(const PathStep& leg, const GaugeField& u, LinkGradient& doubles) {
  const int nu = static_cast<int>(leg.links - &u[0]);
  const PathStep forward(doubles[nu].field(), step(nu, 2));
  return leg.sign > 0 ? forward : forward.reversed();
}

class GaugeMonomial final : public Monomial {
 public:
  explicit GaugeMonomial(const LoopWeights& weights) : weights_(weights) {}

  double action(Evaluation& on) override {
    const GaugeField& u = on.u;
    const Plaquettes plaquettes = measure_plaquettes(u);
    PathSum loops(u);
    loops.add(long_loops(u));
    Field unit = Field::like(u[0]);
    set_identity(unit, u.group());
    return -6 * u.lattice().volume() * (weights_.plaquette * plaquettes.all + weights_.adjoint * plaquettes.adjoint) -
           real_dot(unit, loops.field()).front() / u.colours();
  }

  void add_gradient(Evaluation& on) override {
    const GaugeField& u = on.u;
    const bool is_special = u.group().is_special;
    std::vector<PathTask> tasks;
    LinkGradient doubles = zero_gradient(u);
    LinkGradient round_two_links = zero_gradient(u);
    for (int mu = 0; mu < kDirections && weights_.rectangle != 0; ++mu) {
      doubles[mu].plan(tasks, {{.steps = std::vector(2, PathStep(&u[mu], mu, 1)), .is_special = is_special}});
    }
    for (int mu = 0; mu < kDirections && weights_.rectangle != 0; ++mu) {
      round_two_links[mu].plan(tasks, in_group(wide_staples(u, mu, doubles), is_special));
    }
    for (int mu = 0; mu < kDirections; ++mu) {
      std::vector<Path> staples = staples_of(u, mu, kDirections, weights_.plaquette);
      if (weights_.cube != 0) add_cube_staples(staples, u, mu);
      if (weights_.rectangle != 0) add_tall_staples(staples, u, mu, doubles);
      staples = in_group(std::move(staples), is_special);
      if (weights_.rectangle != 0) add_long_sides(staples, u, mu, round_two_links[mu].field());
      for (Path& path : staples) path.weight /= -u.colours();
      on.gradient()[mu].plan(tasks, std::move(staples));
    }
    sum_paths(tasks);
    for (int mu = 0; mu < kDirections && weights_.adjoint != 0; ++mu) {
      add_adjoint_gradient(on.gradient()[mu].field(), u, mu);
    }
  }

 private:
  [[nodiscard]] std::vector<Path> long_loops(const GaugeField& u) const {
    std::vector<Path> loops;
    const auto add = [&](const PathStep& a, const PathStep& b, const PathStep& c, double weight) {
      if (weight != 0) loops.push_back({{a, b, c, a.reversed(), b.reversed(), c.reversed()}, weight});
    };
    for (int mu = 0; mu < kDirections; ++mu) {
      const PathStep ahead{&u[mu], mu, 1};
      for (int nu = 0; nu < kDirections; ++nu) {
        if (nu != mu) add(ahead, ahead, {&u[nu], nu, 1}, weights_.rectangle);
        if (nu <= mu) continue;
        for (const PathStep& third : steps_along(u, nu + 1, mu)) {
          for (const int sign : {1, -1}) add(ahead, {&u[nu], nu, sign}, third, weights_.cube);
        }
      }
    }
    return loops;
  }

  // A rectangle is a plaquette with two double links. The link is a short side, or either half of a long one.

  void add_tall_staples(std::vector<Path>& staples, const GaugeField& u, int mu, LinkGradient& doubles) const {
    for (const PathStep& side : steps_along(u, 0, mu)) {
      const PathStep up = twice(side, u, doubles);
      staples.push_back({{up, {&u[mu], mu, 1}, up.reversed()}, weights_.rectangle});
    }
  }

  static std::vector<Path> wide_staples(const GaugeField& u, int mu, LinkGradient& doubles) {
    std::vector<Path> wide;
    for (const PathStep& side : steps_along(u, 0, mu)) {
      wide.push_back({{side, twice({&u[mu], mu, 1}, u, doubles), side.reversed()}});
    }
    return wide;
  }

  void add_long_sides(std::vector<Path>& staples, const GaugeField& u, int mu, const Field& round_two_links) const {
    const PathStep round(round_two_links, step(mu, 2));
    const PathStep back{&u[mu], mu, -1};
    staples.push_back({{round, back}, weights_.rectangle});
    staples.push_back({{back, round}, weights_.rectangle});
  }

  /// Staples that share links come together, for the caches. Fields of link pairs would cost more traffic than they
  /// save.
  void add_cube_staples(std::vector<Path>& staples, const GaugeField& u, int mu) const {
    for (int nu = 0; nu < kDirections; ++nu) {
      if (nu == mu) continue;
      const PathStep a{&u[nu], nu, 1};
      for (const PathStep& b : steps_along(u, nu + 1, mu)) {
        for (const auto& [first, second] :
             {std::pair{a, b}, {b, a}, {a.reversed(), b.reversed()}, {b.reversed(), a.reversed()}}) {
          staples.push_back({{first, second, {&u[mu], mu, 1}, first.reversed(), second.reversed()}, weights_.cube});
        }
      }
    }
  }

  void add_adjoint_gradient(Field& gradient, const GaugeField& u, int mu) const {
    Field single = Field::like(gradient);
    for (const Path& path : staples_of(u, mu)) {
      sum_paths(single, {path});
      add_traced_staple(gradient, -2 * weights_.adjoint / (u.colours() * u.colours()), single, u[mu]);
    }
  }

  LoopWeights weights_;
};

}  // namespace

LoopWeights one_loop_symanzik(double beta, double u0, bool sea_is_hisq, int sea_flavours) {
  const double rectangle = 0.6264 - (sea_is_hisq ? 1.1746 : 0.4742) * sea_flavours;
  const double cube = 0.0433 - (sea_is_hisq ? 0.0156 : 0.012) * sea_flavours;
  return {beta, -beta * (1 - rectangle * std::log(u0)) / (20 * u0 * u0), beta * cube * std::log(u0) / (u0 * u0)};
}

std::unique_ptr<Monomial> gauge_monomial(const LoopWeights& weights) {
  return std::make_unique<GaugeMonomial>(weights);
}

}  // namespace quarry
