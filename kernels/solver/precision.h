// Which links a solver iterates with.
#pragma once

#include <optional>
#include <vector>

#include "kernels/fermion/hop.h"

namespace quarry {

struct SolverPrecision {
  /// Of the inner iteration. By default the fastest that is safe, and more if a solve stalls.
  std::optional<Storage> storage{};
  std::optional<int> reals{};
  /// The solution is held in single precision, not in double.
  bool rounds_solution = false;
};

/// The forms to iterate with, each until it stalls. Compression never decides whether a solve converges, so the last
/// has whole links.
std::vector<LinkForm> forms_to_try(const SolverPrecision& precision, int colours, double mass);

}  // namespace quarry
