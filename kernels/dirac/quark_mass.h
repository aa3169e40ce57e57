// What a Dirac operator has beside its links.
#pragma once

#include <compare>

namespace quarry {

struct QuarkMass {
  QuarkMass(double untwisted = 0, double twisted = 0, double splitting = 0)
      : mass(untwisted), mu(twisted), epsilon(splitting) {}
  auto operator<=>(const QuarkMass&) const = default;

  double mass;
  /// These are for Wilson quarks in four dimensions. The operator is M + i mu gamma_5 or, unless epsilon is 0, the
  /// doublet M + i mu gamma_5 tau_3 - epsilon tau_1.
  double mu, epsilon;
  /// For domain walls, see FifthOperator. The operator is then similar to one whose P+ components have the mass
  /// m skew^ls, and whose P- components have m / skew^ls.
  double skew = 1;
};

}  // namespace quarry
