// Quarks with spin, in Grid's conventions: M = A - H B / 2, where A and B act within a site. Collective.
//   Wilson:       A = 4 + m + the clover term or i twist gamma_5,  B = 1
//   domain walls: A = (4 - m5) (b + c L) + 1 - L,                B = b + c L
#pragma once

#include <optional>

#include "kernels/dirac/spin.h"
#include "kernels/dirac/wilson_dslash.h"

namespace quarry {

struct DomainWall {
  int ls;
  double m5 = 1.8, b = 1.5, c = 0.5;

  bool operator==(const DomainWall&) const = default;
};

struct WilsonAction {
  Coordinate boundary{1, 1, 1, -1};
  double csw = 0;
  /// Nothing in four dimensions.
  std::optional<DomainWall> wall{};

  [[nodiscard]] int slices() const { return wall ? wall->ls : 1; }
  bool operator==(const WilsonAction&) const = default;
};

/// A and B at one mass. `out` may be `in`.
class SiteTerms {
 public:
  /// `clover` is null, or outlives this. A twist is for Wilson quarks without it.
  SiteTerms(int colours, const WilsonAction& action, const Field* clover, double mass, double twist = 0);

  /// These three are for double precision.
  void apply_a(Field& out, const Field& in) const;
  void apply_b(Field& out, const Field& in) const;
  void apply_a_inverse(Field& out, const Field& in, const Epilogue& epilogue = {}) const;

  /// G = B A^-1, in either precision.
  void apply_g(Dagger dagger, Field& out, const Field& in, const Epilogue& epilogue = {}) const;
  /// G H, or G† H†. `out` is not `in`, and epilogue.out_scale is 0.
  void apply_g_after_dslash(const DslashLinks& links, Dagger dagger, Field& out, const Field& in,
                            const Epilogue& epilogue) const;
  /// G, if it is a number.
  [[nodiscard]] std::optional<double> scalar_g() const;

 private:
  /// (same + next L) A^-1
  [[nodiscard]] FifthOperator over_a(double same, double next) const;

  int colours_;
  double mass_;
  /// A is diagonal_ + next_ L, with the clover term.
  double diagonal_, next_, twist_;
  double b_, c_;
  const Field* clover_;
  std::optional<Field> inverse_;
  mutable std::optional<Field> rounded_inverse_;
};

}  // namespace quarry
