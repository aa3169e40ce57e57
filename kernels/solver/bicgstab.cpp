#include "kernels/solver/bicgstab.h"

#include <utility>

namespace quarry {

void BiCgStab::iterate(Field& x, Field& r, Convergence& convergence) const {
  std::optional<Field> scratch;
  Field shadow = r.copy();
  Field p = r.copy();
  Scalars rho = norm2(r, convergence.active());

  while (convergence.active().any()) {
    const RhsMask active = convergence.active();
    RhsMask due;
    {
      const Field& y = precondition(p, scratch, active);
      const Field ay = (*a_)(y, active);
      const Scalars alpha = rho / real_dot(shadow, ay, active);
      axpby(x, alpha, y, 1, active);
      axpby(r, -alpha, ay, 1, active);

      const Field& z = precondition(r, scratch, active);
      Field az = Field::like(r);
      const Scalars az_norm2 = a_->apply_and_norm2(az, z, {.active = active});
      const Scalars omega = real_dot(az, r, active) / az_norm2;
      axpby(x, omega, z, 1, active);
      axpby(r, -omega, az, 1, active);
      due = convergence.add_iteration(norm2(r, active));

      const Scalars previous = std::exchange(rho, real_dot(shadow, r, active));
      axpby(p, -omega, ay, 1, active);
      axpby(p, 1, r, rho / previous * alpha / omega, active);
    }
    if (due.none()) continue;

    // The method starts again from the true residual.
    convergence.replace_residual(x, r, due);
    for (Field* vector : {&shadow, &p}) axpby(*vector, 1, r, 0, due);
    rho = where(due, norm2(r, due), rho);
  }
}

}  // namespace quarry
