#include "kernels/solver/deflation.h"

#include "kernels/field/basis.h"

namespace quarry {
namespace {

class LowModeInverse final : public Operator {
 public:
  LowModeInverse(const Modes& modes, const Scalars& shift, const Scalars& factor)
      : modes_(modes), shift_(shift), factor_(factor) {}

  [[nodiscard]] FieldShape domain() const override { return modes_.vectors.front().shape(); }

  void apply(Field& out, const Field& in, const Epilogue& epilogue) const override {
    Field product = Field::zero_like(in);
    for (int rhs = 0; rhs < in.rhs_count(); ++rhs) {
      if (!epilogue.active[rhs]) continue;
      Coefficients parts = project(modes_.vectors, in, rhs);
      for (std::size_t i = 0; i < parts.size(); ++i) parts[i] /= shift_[rhs] + factor_[rhs] * modes_.values[i];
      add_combination(product, modes_.vectors, parts, rhs);
    }
    apply_epilogue(out, product, epilogue);
  }

 private:
  const Modes& modes_;
  Scalars shift_, factor_;
};

}  // namespace

OperatorPtr deflation(const Modes* modes, const Scalars& shift, const Scalars& factor) {
  return modes == nullptr ? nullptr : std::make_shared<LowModeInverse>(*modes, shift, factor);
}

}  // namespace quarry
