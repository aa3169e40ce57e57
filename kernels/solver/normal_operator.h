#pragma once

#include "kernels/dirac/dslash_links.h"

namespace quarry {

/// A = K†K, in two halves. p† A p is known after the first, so the second can update a residual as it goes, and A p
/// is never stored. Collective.
class NormalOperator {
 public:
  virtual ~NormalOperator() = default;

  [[nodiscard]] virtual Field vector(int sources) const = 0;
  /// Keeps K p. `norms`, unless it is null, receives |K p|^2.
  virtual void start(const Field& p, const RhsMask& active, const Sums* norms) = 0;
  /// As DslashLinks::apply, with A p in the place of H in.
  virtual void finish(Field& out, const Epilogue& epilogue) = 0;

  void apply(Field& out, const Field& p, const Epilogue& epilogue = {}) {
    start(p, epilogue.active, nullptr);
    finish(out, epilogue);
  }

  /// start, and returns p† A p.
  Numbers start_and_measure(const Field& p, const RhsMask& active) {
    const Sums norms(p.lattice(), p.rhs_count());
    start(p, active, &norms);
    return norms.totals();
  }

  /// finish, and returns |out|^2.
  Numbers finish_and_measure(Field& out, Epilogue epilogue) {
    const Sums norms(out.lattice(), out.rhs_count());
    epilogue.norms = &norms;
    finish(out, epilogue);
    return norms.totals();
  }
};

}  // namespace quarry
