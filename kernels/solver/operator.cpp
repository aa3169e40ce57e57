#include "kernels/solver/operator.h"

#include <utility>

namespace quarry {
namespace {

class NormalOperator final : public Operator {
 public:
  NormalOperator(OperatorPtr k, OperatorPtr k_adjoint) : k_(std::move(k)), k_adjoint_(std::move(k_adjoint)) {}

  [[nodiscard]] FieldShape domain() const override { return k_->domain(); }

  void apply(Field& out, const Field& in, const Epilogue& epilogue) const override {
    k_adjoint_->apply(out, (*k_)(in, epilogue.active), epilogue);
  }

  /// p† A p = |K p|^2
  [[nodiscard]] PartialProduct begin_apply(const Field& p, const Scalars& /*pp*/,
                                           const RhsMask& active) const override {
    PartialProduct product{p, Field(k_->range(), p.rhs_count()), 0};
    product.expectation = k_->apply_and_norm2(product.partial, p, {.active = active});
    return product;
  }

  void finish_apply(Field& out, const PartialProduct& product, const Epilogue& epilogue) const override {
    k_adjoint_->apply(out, product.partial, epilogue);
  }

 private:
  OperatorPtr k_, k_adjoint_;
};

class ShiftedOperator final : public Operator {
 public:
  ShiftedOperator(OperatorPtr a, const Scalars& shift, const Scalars& factor)
      : a_(std::move(a)), shift_(shift), factor_(factor) {}

  [[nodiscard]] FieldShape domain() const override { return a_->domain(); }

  void apply(Field& out, const Field& in, const Epilogue& epilogue) const override {
    a_->apply(out, in, shift_epilogue(out, in, epilogue, shift_, factor_));
  }

  [[nodiscard]] PartialProduct begin_apply(const Field& p, const Scalars& pp, const RhsMask& active) const override {
    PartialProduct product = a_->begin_apply(p, pp, active);
    product.expectation = factor_ * product.expectation + shift_ * pp;
    return product;
  }

  void finish_apply(Field& out, const PartialProduct& product, const Epilogue& epilogue) const override {
    a_->finish_apply(out, product, shift_epilogue(out, product.p, epilogue, shift_, factor_));
  }

 private:
  OperatorPtr a_;
  Scalars shift_, factor_;
};

}  // namespace

PartialProduct Operator::begin_apply(const Field& p, const Scalars& /*pp*/, const RhsMask& active) const {
  PartialProduct product{p, (*this)(p, active), 0};
  product.expectation = real_dot(p, product.partial, active);
  return product;
}

void Operator::finish_apply(Field& out, const PartialProduct& product, const Epilogue& epilogue) const {
  apply_epilogue(out, product.partial, epilogue);
}

Field Operator::operator()(const Field& in, const RhsMask& active) const {
  Field out(range().in(in.precision()), in.rhs_count());
  apply(out, in, {.active = active});
  return out;
}

Numbers Operator::apply_and_norm2(Field& out, const Field& in, Epilogue epilogue) const {
  const Sums norms(out, out.rhs_count());
  epilogue.norms = &norms;
  apply(out, in, epilogue);
  return norms.totals();
}

Numbers Operator::finish_and_norm2(Field& out, const PartialProduct& product, Epilogue epilogue) const {
  const Sums norms(out, out.rhs_count());
  epilogue.norms = &norms;
  finish_apply(out, product, epilogue);
  return norms.totals();
}

OperatorPtr normal_operator(OperatorPtr k, OperatorPtr k_adjoint) {
  return std::make_shared<NormalOperator>(std::move(k), std::move(k_adjoint));
}

OperatorPtr shifted(OperatorPtr a, const Scalars& shift, const Scalars& factor) {
  if (shift.at == Scalars(0).at && factor.at == Scalars(1).at) return a;
  return std::make_shared<ShiftedOperator>(std::move(a), shift, factor);
}

}  // namespace quarry
