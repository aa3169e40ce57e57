// Staggered quarks in MILC's conventions: M = 2m + D, with
//   (D psi)(x) = sum over mu of eta_mu(x) [F_mu(x) psi(x + mu) - F_mu(x - mu)† psi(x - mu)
//                                        + L_mu(x) psi(x + 3 mu) - L_mu(x - 3 mu)† psi(x - 3 mu)],
//   eta_t = 1, eta_x = (-1)^t, eta_y = (-1)^(t + x), eta_z = (-1)^(t + x + y).
// D is anti-Hermitian and changes parity. Collective.
#pragma once

#include "kernels/dirac/dslash_links.h"
#include "kernels/field/per_rhs.h"
#include "kernels/gauge/gradient.h"

namespace quarry {

struct StaggeredAction {
  enum class Kind { naive, asqtad, hisq };

  Kind kind = Kind::naive;
  Coordinate boundary{1, 1, 1, -1};
  /// The tadpole factor, which only asqtad uses.
  double u0 = 1;
  /// The correction to the Naik term, which only HISQ uses.
  double naik_epsilon = 0;

  bool operator==(const StaggeredAction&) const = default;
};

/// Builds the links of D. Throws NumericalError if HISQ's projection meets a singular link.
DslashLinks staggered_links(const GaugeField& u, const StaggeredAction& action);

/// A gradient with respect to the fat links F and the long links L. It collects the contributions of many quarks,
/// because pulling it back to the thin links is the expensive part.
struct FatLinkGradient {
  FatLinkGradient(const GaugeField& u, const StaggeredAction& of_action)
      : action(of_action), of_fat(zero_gradient(u)), of_long(zero_gradient(u)) {}

  /// Adds the gradient of the sum over right-hand sides of weight |D x|^2, for x on the even sites.
  void add(const DslashLinks& d, const Field& x, const Scalars& weights);

  StaggeredAction action;
  LinkGradient of_fat, of_long;
};

/// Adds the gradient with respect to the thin links u, by the chain rule through the fattening.
void pull_back(FatLinkGradient of_links, const GaugeField& u, LinkGradient& gradient);

}  // namespace quarry
