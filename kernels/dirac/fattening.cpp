#include "kernels/dirac/fattening.h"

namespace quarry {

constexpr int kSides = kDirections - 1;

Fattening::Fattening(const GaugeField& u, const PathWeights& weights, bool is_unitary)
    : u_(u), weights_(weights), nested_lepage_(is_unitary ? weights.lepage : 0) {
  for (int i = 0; i < kSides; ++i) {
    inner_.push_back(Field::like(u[0]));
    middle_.push_back(Field::like(u[0]));
  }
}

void Fattening::make_fat(Field& fat, int mu) {
  std::vector<PathTask> all = stages(mu);
  all.back().out = &fat;
  sum_paths(all);
}

void Fattening::pull_back_fat(const Field& of_fat, int mu, LinkGradient& gradient) {
  const std::vector<PathTask> all = stages(mu);
  sum_paths({all.begin(), all.end() - 1});
  add_gradient_through(all, of_fat, u_, gradient);
}

std::vector<PathTask> Fattening::stages(int mu) {
  std::vector<PathTask> all;
  const auto side = [&](int i) { return (mu + 1 + i) % kDirections; };
  const auto alone = [&](const Field& links, double weight) { return std::vector{Path{{{&links, mu, 1}}, weight}}; };
  const auto add_staples = [&](std::vector<Path>& paths, int i, const Field& top, double weight) {
    for (const int sign : {1, -1}) paths.push_back(staple(u_[side(i)], side(i), sign, top, mu, weight));
  };

  for (int i = 0; i < kSides; ++i) {
    std::vector<Path> paths = alone(u_[mu], weights_.five);
    add_staples(paths, i, u_[mu], weights_.seven);
    all.push_back({&inner_[i], paths});
  }
  // S_nu(U) is (inner - five U) / seven.
  const double of_inner = nested_lepage_ / weights_.seven;
  for (int i = 0; i < kSides; ++i) {
    std::vector<Path> paths = alone(u_[mu], weights_.three - of_inner * weights_.five);
    if (of_inner != 0) paths.push_back(alone(inner_[i], of_inner).front());
    add_staples(paths, (i + 1) % kSides, inner_[(i + 2) % kSides], 1);
    add_staples(paths, (i + 2) % kSides, inner_[(i + 1) % kSides], 1);
    all.push_back({&middle_[i], paths});
  }
  std::vector<Path> paths = alone(u_[mu], weights_.one - 2 * kSides * nested_lepage_);
  for (int i = 0; i < kSides; ++i) {
    add_staples(paths, i, middle_[i], 1);
    if (weights_.lepage != nested_lepage_) add_lepage_paths(paths, mu, side(i));
  }
  all.push_back({nullptr, paths});
  return all;
}

void Fattening::add_lepage_paths(std::vector<Path>& paths, int mu, int nu) const {
  for (const int sign : {1, -1}) {
    const PathStep out{&u_[nu], nu, sign};
    const PathStep back{&u_[nu], nu, -sign};
    paths.push_back({{out, out, {&u_[mu], mu, 1}, back, back}, weights_.lepage});
  }
}

}  // namespace quarry
