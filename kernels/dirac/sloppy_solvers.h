// Mixed-precision solvers for any Dirac operator that can be built on links of several formats.
#pragma once

#include <functional>
#include <vector>

#include "kernels/dirac/solver_settings.h"

namespace quarry {

/// Builds one operator on links of any given format. The default format gives the exact operator.
using OperatorInFormat = std::function<OperatorPtr(const LinkFormat&)>;

/// Returns the formats to iterate with, each until it stalls. `fastest` fills in whatever `precision` leaves open. The
/// last format has whole links and vectors in floating point, so compression never decides whether a solve converges.
std::vector<LinkFormat> formats_to_try(const SolverPrecision& precision, const LinkFormat& fastest);

enum class CgVariant {
  plain,
  /// With a polynomial preconditioner on a GPU. A CPU's caches make the passes that it saves too cheap.
  fastest,
  block,
};

/// `deflation` may be null. Block CG takes only the first format, and the last of several formats has plain CG.
SolverPtr mixed_cg(const OperatorInFormat& a, const std::vector<LinkFormat>& formats, OperatorPtr deflation = nullptr,
                   CgVariant variant = CgVariant::fastest);
SolverPtr mixed_bicgstab(const OperatorInFormat& a, const LinkFormat& format);

}  // namespace quarry
