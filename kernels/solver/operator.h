// Linear operators on fields. Solvers see nothing else of the physics. All calls are collective.
#pragma once

#include <memory>

#include "kernels/field/epilogue.h"

namespace quarry {

/// A p half done; see Operator::begin_apply.
struct PartialProduct {
  const Field& p;
  Field partial;
  /// Re p† A p
  Scalars expectation;
};

class Operator {
 public:
  virtual ~Operator() = default;

  /// The shape of the fields that it acts on, and of those that it gives.
  [[nodiscard]] virtual FieldShape domain() const = 0;
  [[nodiscard]] virtual FieldShape range() const { return domain(); }

  /// out = A in, followed by the epilogue. `out` is not `in`.
  virtual void apply(Field& out, const Field& in, const Epilogue& epilogue = {}) const = 0;

  /// A p in two halves, for CG. The first gives p† A p, so that the second can update the residual without storing A p.
  /// `pp` is |p|^2. By default the first half is the whole product.
  [[nodiscard]] virtual PartialProduct begin_apply(const Field& p, const Scalars& pp, const RhsMask& active) const;
  virtual void finish_apply(Field& out, const PartialProduct& product, const Epilogue& epilogue) const;

  /// A in, as a new field.
  [[nodiscard]] Field operator()(const Field& in, const RhsMask& active = kAllRhs) const;
  /// These return |out|^2 too.
  Numbers apply_and_norm2(Field& out, const Field& in, Epilogue epilogue) const;
  Numbers finish_and_norm2(Field& out, const PartialProduct& product, Epilogue epilogue) const;
};

using OperatorPtr = std::shared_ptr<const Operator>;

/// K†K, given K and its adjoint.
OperatorPtr normal_operator(OperatorPtr k, OperatorPtr k_adjoint);

/// shift + factor A, at no cost beyond A's epilogue.
OperatorPtr shifted(OperatorPtr a, const Scalars& shift, const Scalars& factor = 1);

}  // namespace quarry
