#include "kernels/solver/conjugate_gradient.h"

#include <utility>

namespace quarry {
namespace {

/// Finishes the step for the right-hand sides that are due for a reliable update, and replaces their residual. The
/// direction is then made orthogonal to it again, as CG needs, or dropped.
void update_reliably(Field& x, Field& r, Field& p, Scalars& alpha, Scalars& rr, Scalars& pp, const RhsMask& due,
                     Convergence& convergence) {
  axpby(x, alpha, p, 1, due);
  alpha = where(due, 0, alpha);
  const RhsMask dropped = convergence.replace_residual(x, r, due);
  const RhsMask going = due & convergence.active();
  if (going.none()) return;
  rr = where(going, norm2(r, going), rr);
  const Scalars rp = real_dot(r, p, going);
  axpby(p, where(dropped, 0, -rp / rr), r, where(dropped, 0, 1), going);
  pp = where(going, norm2(p, going), pp);
}

}  // namespace

void ConjugateGradient::iterate(Field& x, Field& r, Convergence& convergence) const {
  std::optional<Field> scratch;
  Field p = precondition(r, scratch, convergence.active()).copy();
  Scalars rz = real_dot(r, p, convergence.active());
  Scalars pp = preconditioner_ ? norm2(p, convergence.active()) : rz;

  while (convergence.active().any()) {
    const RhsMask active = convergence.active();
    std::optional<PartialProduct> ap = a_->begin_apply(p, pp, active);
    Scalars alpha = rz / ap->expectation;
    Scalars rr = a_->finish_and_norm2(r, *ap, {.out_scale = 1, .scale = -alpha, .active = active});  // r -= alpha A p
    const RhsMask due = convergence.add_cg_iteration(rr, ap->expectation / pp);
    ap.reset();
    if (due.any()) update_reliably(x, r, p, alpha, rr, pp, due, convergence);

    const Field& z = precondition(r, scratch, active);
    const Scalars previous = std::exchange(rz, preconditioner_ ? real_dot(r, z, active) : rr);
    const Scalars beta = rz / previous;
    advance(x, p, z, alpha, beta, 1, active);  // x += alpha p; p = z + beta p
    // The new residual is orthogonal to the old direction.
    pp = preconditioner_ ? norm2(p, active) : rr + beta * beta * pp;
  }
}

}  // namespace quarry
