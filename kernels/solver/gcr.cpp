#include "kernels/solver/gcr.h"

#include <vector>

namespace quarry {

void Gcr::iterate(Field& x, Field& r, Convergence& convergence) const {
  struct Direction {
    Field z, az;
    Scalars az_norm2;
  };
  std::vector<Direction> directions;

  while (convergence.active().any()) {
    const RhsMask active = convergence.active();
    if (directions.size() == kMaxDirections) directions.clear();

    Field z = preconditioner_ ? (*preconditioner_)(r, active) : r.copy();
    Field az = (*a_)(z, active);
    for (const Direction& earlier : directions) {
      const ComplexScalars beta = dot(earlier.az, az, active) / earlier.az_norm2;
      caxpy(z, -beta, earlier.z, active);
      caxpy(az, -beta, earlier.az, active);
    }

    const Scalars az_norm2 = norm2(az, active);
    const ComplexScalars alpha = dot(az, r, active) / az_norm2;
    caxpy(x, alpha, z, active);
    caxpy(r, -alpha, az, active);
    directions.push_back({std::move(z), std::move(az), az_norm2});

    const RhsMask due = convergence.add_iteration(norm2(r, active));
    if (due.any()) convergence.replace_residual(x, r, due);
  }
}

}  // namespace quarry
