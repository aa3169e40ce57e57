#include "kernels/solver/bicgstab.h"

#include <utility>

namespace quarry {

void BiCgStab::iterate(Field& x, Field& r, Convergence& convergence) const {
  std::optional<Field> scratch_y;
  std::optional<Field> scratch_z;
  Field shadow = r.copy();
  Field p = r.copy();
  Scalars rho = norm2(r, convergence.active());

  while (convergence.active().any()) {
    const RhsMask active = convergence.active();
    RhsMask due;
    {
      const Field& y = precondition(p, scratch_y, active);
      const Field ay = (*a_)(y, active);
      const Scalars alpha = rho / real_dot(shadow, ay, active);
      axpby(r, -alpha, ay, 1, active);

      const Field& z = precondition(r, scratch_z, active);
      Field az = Field::like(r);
      const Scalars az_norm2 = a_->apply_and_norm2(az, z, {.active = active});
      const Scalars omega = real_dot(az, r, active) / az_norm2;
      add_multiples(x, {{alpha, 0}, {omega, 0}}, {&y, &z}, active);
      axpby(r, -omega, az, 1, active);
      const std::vector<ComplexScalars> with_r = dots({&r, &shadow}, r, active);
      due = convergence.add_iteration(with_r[0].re);

      const Scalars previous = std::exchange(rho, with_r[1].re);
      const Scalars beta = rho / previous * alpha / omega;
      add_multiples(p, {{1, 0}, {-beta * omega, 0}}, {&r, &ay}, active, beta);  // p = r + beta (p - omega A y)
    }
    if (due.none()) continue;

    // The method starts again from the true residual.
    convergence.replace_residual(x, r, due);
    for (Field* vector : {&shadow, &p}) axpby(*vector, 1, r, 0, due);
    rho = where(due, norm2(r, due), rho);
  }
}

}  // namespace quarry
