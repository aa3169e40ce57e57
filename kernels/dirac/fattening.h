// The fat and long links of asqtad and HISQ. Collective.
#pragma once

#include "kernels/gauge/gradient.h"

namespace quarry {

/// The weight of each kind of path: those of one, three, five and seven links, and Lepage's and Naik's.
struct PathWeights {
  double one, three, five, seven, lepage, naik;
};

/// With S_nu(X) the two staples along nu around X, the paths nest as in Horner's rule:
///   F = one U + sum over nu of S_nu(three U + sum over rho of S_rho(five U + seven S_sigma(U))),
/// which takes 48 products for a link, where one staple after another takes 156.
class Fattening {
 public:
  /// If `is_unitary`, the links must be exactly unitary. Lepage's paths along nu are then S_nu(S_nu(U)) - 2 U, which
  /// costs no extra products.
  Fattening(const GaugeField& u, const PathWeights& weights, bool is_unitary);

  void make_fat(Field& fat, int mu);
  void make_long(Field& links, int mu) const { sum_paths(links, long_paths(mu)); }

  /// Given the gradient with respect to the fat or the long links, these add the gradient with respect to u.
  void pull_back_fat(const Field& of_fat, int mu, LinkGradient& gradient);
  void pull_back_long(const Field& of_long, int mu, LinkGradient& gradient) const {
    add_gradient_through({{nullptr, long_paths(mu)}}, of_long, u_, gradient);
  }

 private:
  /// Returns the levels of Horner's rule as tasks. The last gives the fat links, and its `out` is null.
  std::vector<PathTask> stages(int mu);
  [[nodiscard]] std::vector<Path> long_paths(int mu) const {
    return {{std::vector(3, PathStep(&u_[mu], mu, 1)), weights_.naik}};
  }
  void add_lepage_paths(std::vector<Path>& paths, int mu, int nu) const;

  const GaugeField& u_;
  PathWeights weights_;
  double nested_lepage_;
  std::vector<Field> inner_, middle_;
};

}  // namespace quarry
