// What multigrid needs of the operator on each level. Collective.
#pragma once

#include "kernels/solver/even_odd.h"

namespace quarry {

/// A gamma_5-Hermitian operator M = A (1 + N). A acts within a site, and N couples it to its eight neighbours.
class NearestNeighbourOperator : public EvenOddOperator {
 public:
  /// N, from the parity of `in` to the other.
  virtual void apply_hop(Field& out, const Field& in, const Epilogue& epilogue) const = 0;
  /// The term of M that reads the site behind in the direction mu, on all sites and in single precision.
  virtual void apply_backward_term(int mu, Field& out, const Field& in) const = 0;
  /// The precision of a smoother's vectors. apply_hop and apply_diagonal_inverse take it too.
  [[nodiscard]] virtual Precision smoother_precision() const { return Precision::float32; }

  /// N^2 on the odd sites. `out` may be `in`.
  void apply_two_hops(Field& out, const Field& in, const Epilogue& epilogue) const {
    Field even(in.shape().on(Sites::even), in.rhs_count());
    apply_hop(even, in, {.active = epilogue.active});
    apply_hop(out, even, epilogue);
  }
};

using NearestNeighbourPtr = std::shared_ptr<const NearestNeighbourOperator>;

/// The Schur complement A (1 - N^2) on the odd sites.
class OddSchurComplement final : public Operator {
 public:
  explicit OddSchurComplement(NearestNeighbourPtr m) : m_(std::move(m)) {}

  [[nodiscard]] FieldShape domain() const override { return m_->domain().on(Sites::odd); }

  void apply(Field& out, const Field& in, const Epilogue& epilogue) const override {
    Field scaled = Field::like(in);
    m_->apply_two_hops(scaled, in, {.x = &in, .x_scale = 1, .scale = -1, .active = epilogue.active});
    m_->apply_diagonal(out, scaled, epilogue);
  }

 private:
  NearestNeighbourPtr m_;
};

}  // namespace quarry
