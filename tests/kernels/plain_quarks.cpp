#include "tests/kernels/plain_quarks.h"

#include <algorithm>
#include <numbers>

namespace quarry::reference {
namespace {

using Steps = std::vector<std::pair<int, int>>;

/// The weights of the paths with 0, 1, 2 and 3 steps to the side, then Lepage's weight, and then Naik's.
using Weights = std::array<double, 6>;

void add_staples(Matrix& sum, const Links& links, const Coordinate& x, int mu, const Steps& out,
                 const Weights& weights) {
  Steps steps = out;
  steps.emplace_back(mu, 1);
  for (const auto& [nu, sign] : out) steps.emplace(steps.begin() + std::ssize(out) + 1, nu, -sign);
  sum = sum + links.path(x, steps) * weights[out.size()];
  for (int nu = 0; nu < kDirections; ++nu) {
    if (nu == mu || std::ranges::count(out, nu, &std::pair<int, int>::first) > 0) continue;
    for (const int sign : {1, -1}) {
      if (out.empty()) sum = sum + links.path(x, {{nu, 2 * sign}, {mu, 1}, {nu, -2 * sign}}) * weights[4];
      Steps further = out;
      further.emplace_back(nu, sign);
      add_staples(sum, links, x, mu, further, weights);
    }
  }
}

GaugeField fattened(const GaugeField& u, const Weights& weights, bool projected) {
  const Links links(u);
  const int n = u.colours();
  std::vector<Number> numbers;
  for (const Coordinate& x : all_sites(u.lattice().extents())) {
    for (int mu = 0; mu < kDirections; ++mu) {
      Matrix sum(n, 0);
      add_staples(sum, links, x, mu, {}, weights);
      for (int i = 0; projected && i < 40; ++i) sum = sum * (Matrix(n, 1.5) + sum.adjoint() * sum * -0.5);
      numbers.insert(numbers.end(), sum.at.begin(), sum.at.end());
    }
  }
  GaugeField fat(u.lattice(), {n, false});
  upload(numbers, fat.directions());
  return fat;
}

void add_hopping_terms(std::vector<Number>& out, const GaugeField& u, int length, double weight,
                       const Coordinate& boundary, const std::vector<Number>& in) {
  const Links links(u);
  const Coordinate& extents = u.lattice().extents();
  const std::size_t n = u.colours();
  const std::size_t width = in.size() / u.lattice().local_volume();
  for (const Coordinate& x : all_sites(extents)) {
    const Coordinate eta_exponent{x[3], x[3] + x[0], x[3] + x[0] + x[1], 0};
    for (int neighbour = 0; neighbour < 8; ++neighbour) {
      const int mu = neighbour / 2;
      const int sign = neighbour % 2 == 0 ? 1 : -1;
      double factor = weight * sign * std::pow(-1, eta_exponent[mu]);
      Coordinate y = x;
      for (int i = 0; i < length; ++i) {
        const Coordinate next = step(mu, sign, y);
        y = wrapped(next, extents);
        if (y != next) factor *= boundary[mu];
      }
      const Matrix link = links.path(x, {{mu, sign * length}});
      for (std::size_t i = 0; i < width * n; ++i) {
        out[index_of(x, extents) * width + i / n] +=
            factor * link(i / n % n, i % n) * in[index_of(y, extents) * width + i / n / n * n + i % n];
      }
    }
  }
}

}  // namespace

std::vector<Number> plain_dslash(const GaugeField& u, const StaggeredAction& action, const std::vector<Number>& in) {
  const double u0 = action.u0;
  const double epsilon = action.naik_epsilon;
  Weights weights{1, 0, 0, 0, 0, 0};
  GaugeField thin = u.copy();
  if (action.kind == StaggeredAction::Kind::asqtad) {
    weights = {5.0 / 8,
               std::pow(u0, -2) / 16,
               std::pow(u0, -4) / 64,
               std::pow(u0, -6) / 384,
               -std::pow(u0, -4) / 16,
               -std::pow(u0, -2) / 24};
  } else if (action.kind == StaggeredAction::Kind::hisq) {
    thin = fattened(u, {1.0 / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, 0, 0}, true);
    weights = {1 + epsilon / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, -1.0 / 8, -(1 + epsilon) / 24};
  }
  std::vector<Number> out(in.size());
  add_hopping_terms(out, fattened(thin, weights, false), 1, 1, action.boundary, in);
  add_hopping_terms(out, thin, 3, weights[5], action.boundary, in);
  return out;
}

Field to_device(const Lattice& lattice, SiteType type, const std::vector<Number>& quarks) {
  Field field(lattice, Sites::all, type, static_cast<int>(quarks.size() / lattice.local_volume() / type.components()));
  upload(quarks, {&field, 1});
  return field;
}

std::vector<Number> to_host(const Field& quarks) { return download({&quarks, 1}); }

double distance(const std::vector<Number>& a, const std::vector<Number>& b) {
  double miss = 0;
  double size = 0;
  for (std::size_t i = 0; i < b.size(); ++i) {
    miss += std::norm(a.at(i) - b[i]);
    size += std::norm(b[i]);
  }
  return std::sqrt(miss / size);
}

std::vector<double> free_spectrum(const Coordinate& extents, const Coordinate& boundary, double c1, double c3) {
  std::vector<double> values;
  for (const Coordinate& k : all_sites(extents)) {
    double& sum = values.emplace_back();
    for (int mu = 0; mu < kDirections; ++mu) {
      const double p = (2 * k[mu] + (boundary[mu] < 0 ? 1 : 0)) * std::numbers::pi / extents[mu];
      sum += 4 * std::pow(c1 * std::sin(p) + c3 * std::sin(3 * p), 2);
    }
  }
  return values;
}

}  // namespace quarry::reference
