#pragma once

#include "kernels/fermion/hop.h"

namespace quarry {

/// A = K†K, in two halves. p† A p is known after the first, so the second can update a residual as it goes, and A p
/// is never stored. Collective.
class NormalOperator {
 public:
  virtual ~NormalOperator() = default;

  [[nodiscard]] virtual Field vector(int sources) const = 0;
  /// Keeps K p. `norms`, unless it is null, receives |K p|^2.
  virtual void start(const Field& p, const Active& active, const Sums* norms) = 0;
  /// As Hop::apply, with A p in the place of H in.
  virtual void finish(Field& out, const Mix& mix) = 0;

  void apply(Field& out, const Field& p, const Mix& mix = {}) {
    start(p, mix.active, nullptr);
    finish(out, mix);
  }

  /// start, and returns p† A p.
  Numbers start_and_measure(const Field& p, const Active& active) {
    const Sums norms(p.lattice(), p.depth());
    start(p, active, &norms);
    return norms.totals();
  }

  /// finish, and returns |out|^2.
  Numbers finish_and_measure(Field& out, Mix mix) {
    const Sums norms(out.lattice(), out.depth());
    mix.norms = &norms;
    finish(out, mix);
    return norms.totals();
  }
};

}  // namespace quarry
