// The weight that a chain samples, and how it is split into terms.
#pragma once

#include <variant>

#include "kernels/hmc/gauge_monomial.h"

namespace quarry {

using QuarkAction = std::variant<StaggeredAction, WilsonAction>;

/// The weight (det M)^(flavours / 4) for staggered quarks, |det M|^flavours for Wilson quarks, and that over the same
/// at mass 1 for domain walls.
struct SeaQuark {
  QuarkAction action;
  double mass;
  int flavours = 2;
  /// Rising from above the mass. They split the weight into a chain of ratios.
  std::vector<double> hasenbusch{};
  /// The second is for the factor at the last Hasenbusch mass.
  int level = 0, heavy_level = 1;
};

/// The weight det(W†W + eps_f^2) / det(W†W + eps_b^2), where W is the Wilson operator at the mass -m5.
struct Dsdr {
  double m5, eps_f, eps_b;
  int level = 1;
};

struct Theory {
  GaugeAction gauge;
  std::vector<SeaQuark> quarks{};
  std::optional<Dsdr> dsdr{};
};

struct NamedMonomial {
  std::string name;
  /// Of time scale: 0 is the outermost, none is empty, and the gauge term has the last to itself.
  int level;
  std::unique_ptr<Monomial> term;
};

/// The gauge term comes first. Their order keys their noise, so it is a stored format.
std::vector<NamedMonomial> monomials_of(const Theory& theory);

}  // namespace quarry
