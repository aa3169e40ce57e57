// Multigrid's smoother: a fixed polynomial in K = N^2 on the odd sites, where M = A (1 + N). Collective.
//
// It is the polynomial that GMRES would find on one sample vector. Applied by Horner's rule it takes no sums, and no
// pass over memory but the hops. Powers of K are a well-conditioned basis, since its spectrum fills much of the unit
// disc.
#pragma once

#include <vector>

#include "kernels/multigrid/nearest_neighbour.h"

namespace quarry {

class Smoother {
 public:
  /// Finds the real q of this degree, with q(1) = 1, that minimises |q(K) sample|. The sample is one vector. Unless
  /// it is null, `damped` receives q(K) sample.
  Smoother(NearestNeighbourPtr m, int degree, const Field& sample, Field* damped = nullptr);

  /// Returns q(K) x, in which the modes that M nearly annihilates are left as they were, and the others damped.
  [[nodiscard]] Field damp(const Field& x) const;
  /// Given x on the odd sites, adds an approximate solution of (1 - K) e = b. That multiplies x's error by q(K).
  void add_solution(Field& x, const Field& b, const RhsMask& active) const;

 private:
  /// out = out_scale out + the sum of coefficients[j] K^j b. The degree is at least 1.
  void apply(const std::vector<double>& coefficients, Field& out, double out_scale, const Field& b,
             const RhsMask& active) const;

  NearestNeighbourPtr m_;
  /// Those of q, and of p = (1 - q) / (1 - K).
  std::vector<double> damping_, solving_;
};

}  // namespace quarry
