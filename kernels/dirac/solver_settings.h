// What a job says about its solves.
#pragma once

#include <optional>

#include "kernels/dirac/dslash_links.h"
#include "kernels/multigrid/multigrid.h"
#include "kernels/solver/refinement.h"

namespace quarry {

struct SolverPrecision {
  /// These two describe the sloppy links, and with 16 bits the vectors too. By default they are the fastest that are
  /// safe, and they become more precise if a solve stalls.
  std::optional<LinkStorage> storage{};
  std::optional<int> reals{};
  /// Whether the solution is held in single precision.
  bool rounds_solution = false;
};

enum class SolverMethod { automatic, cg, bicgstab, block_cg, multigrid };

struct SolverChoice {
  SolverMethod method = SolverMethod::automatic;
  /// Without levels, multigrid is not chosen.
  MultigridSettings multigrid{};
};

struct SolverSettings {
  /// The largest |b - M x| / |b|. It also sets the accuracy of each time slice; see solver/refinement.h.
  double tolerance = 1e-10;
  /// The limit applies to each right-hand side and mass separately.
  int max_iterations = 100000;
  SolverPrecision precision{};
  std::optional<double> heavy_quark_tolerance{};
  /// The right-hand sides to solve together, counted over all masses, where a caller has the choice.
  int vectors_at_once = 4;
  /// Whether the job fixes that number. `automatic` then means block CG for staggered quarks.
  bool has_fixed_batch = false;
  SolverChoice choice{};
  /// The mass of multigrid's set-up, by default that of the solve.
  std::optional<double> setup_mass{};
  /// All right-hand sides that the step solves at each mass, which share the cost of a set-up.
  int total_rhs = 12;

  [[nodiscard]] Tolerance for_refinement() const {
    return {.residual = tolerance,
            .by_time_slice = true,
            .heavy_quark = heavy_quark_tolerance,
            .rounds_solution = precision.rounds_solution,
            .limits_precision = precision.storage.value_or(LinkStorage::float64) != LinkStorage::float64};
  }
};

}  // namespace quarry
