#include "kernels/solver/even_odd.h"

#include <algorithm>

namespace quarry {

void EvenOddOperator::apply(Field& out, const Field& in, const Epilogue& epilogue) const {
  for (const Sites parity : {Sites::even, Sites::odd}) {
    Field result = out.checkerboard(parity);
    const Field x = (epilogue.x != nullptr ? *epilogue.x : out).checkerboard(parity);
    const Field y = (epilogue.y != nullptr ? *epilogue.y : out).checkerboard(parity);
    Epilogue first = epilogue;
    first.norms = nullptr;
    if (epilogue.x != nullptr) first.x = epilogue.x == &out ? &result : &x;
    if (epilogue.y != nullptr) first.y = epilogue.y == &out ? &result : &y;
    apply_diagonal(result, in.checkerboard(parity), first);
    apply_off_diagonal(result, in.checkerboard(opposite(parity)),
                       {.out_scale = 1, .scale = epilogue.scale, .active = epilogue.active, .norms = epilogue.norms});
  }
}

Field EvenOddSolver::solve(Field& r, const Scalars& goals, IterationBudget& budget) const {
  const Sites kept = inner_->domain().sites;
  const RhsMask active = above(HUGE_VAL, goals);
  const Epilogue plain{.active = active};
  const Epilogue subtract{.out_scale = 1, .scale = -1, .active = active};

  Field r_kept = r.checkerboard(kept);
  Field r_other = r.checkerboard(opposite(kept));
  {
    Field eliminated = Field::like(r_other);
    m_.apply_diagonal_inverse(eliminated, r_other, plain);
    m_.apply_off_diagonal(r_kept, eliminated, subtract);
  }

  // A light staggered quark's M_ee^-1 is large. The next round of refinement then does what rounding forbids in this.
  const Scalars floor = kDeepestReduction * norm2(r_kept, active);
  const Field z = inner_->solve(r_kept, where(above(floor, goals), floor, goals), budget);

  Field x = Field::zero_like(r);
  Field x_kept = x.checkerboard(kept);
  Field x_other = x.checkerboard(opposite(kept));
  if (form_ == Form::symmetric) {
    m_.apply_diagonal_inverse(x_kept, z, plain);
  } else {
    axpby(x_kept, 1, z, 0, active);
  }
  m_.apply_off_diagonal(r_other, x_kept, subtract);
  m_.apply_diagonal_inverse(x_other, r_other, plain);
  set_zero(r_other, active);
  return x;
}

}  // namespace quarry
