// Mixed-precision solvers for any Dirac operator that can be built on links of several formats.
#pragma once

#include <functional>
#include <vector>

#include "kernels/dirac/solver_settings.h"

namespace quarry {

/// Builds one operator on links of any given format. The default format gives the exact operator.
using OperatorInFormat = std::function<OperatorPtr(const LinkFormat&)>;

/// Returns the formats to iterate with, each until it stalls. `fastest` fills in whatever `precision` leaves open. The
/// last format has whole links, so compression never decides whether a solve converges.
std::vector<LinkFormat> formats_to_try(const SolverPrecision& precision, const LinkFormat& fastest);

/// `deflation` may be null.
SolverPtr mixed_cg(const OperatorInFormat& a, const std::vector<LinkFormat>& formats, OperatorPtr deflation = nullptr);
SolverPtr mixed_bicgstab(const OperatorInFormat& a, const LinkFormat& format);

}  // namespace quarry
