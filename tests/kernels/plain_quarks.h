// Staggered quarks by plain loops over every path. A quark field on the host is [site][rhs][colour].
#pragma once

#include "kernels/dirac/staggered.h"
#include "kernels/dirac/staggered_solver.h"
#include "tests/kernels/reference.h"

namespace quarry::reference {

inline constexpr StaggeredAction kNaive{};
inline constexpr StaggeredAction kAsqtad{.kind = StaggeredAction::Kind::asqtad, .u0 = 0.87};
inline constexpr StaggeredAction kHisq{.kind = StaggeredAction::Kind::hisq, .naik_epsilon = -0.15};

std::vector<Number> plain_dslash(const GaugeField& u, const StaggeredAction& action, const std::vector<Number>& in);

/// This rank must hold the whole lattice.
Field to_device(const Lattice& lattice, SiteType type, const std::vector<Number>& quarks);
std::vector<Number> to_host(const Field& quarks);

/// |a - b| / |b|
double distance(const std::vector<Number>& a, const std::vector<Number>& b);

/// Returns the eigenvalue of -D^2 on a unit field for each momentum: 4 times the sum over mu of (c1 sin p_mu + c3 sin 3
/// p_mu)^2.
std::vector<double> free_spectrum(const Coordinate& extents, const Coordinate& boundary, double c1, double c3);

}  // namespace quarry::reference
