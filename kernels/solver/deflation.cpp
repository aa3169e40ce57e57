#include "kernels/solver/deflation.h"

#include "kernels/solver/block_algebra.h"

namespace quarry {
namespace {

class LowModeInverse final : public Operator {
 public:
  LowModeInverse(const Modes& modes, const Scalars& shift, const Scalars& factor)
      : modes_(modes), shift_(shift), factor_(factor) {}

  [[nodiscard]] FieldShape domain() const override { return modes_.blocks.front().shape(); }

  void apply(Field& out, const Field& in, const Epilogue& epilogue) const override {
    Field product = Field::zero_like(in);
    const Scalars norms = roots_of(norm2(in, epilogue.active));
    auto value = modes_.values.begin();
    for (const Field& block : modes_.blocks) {
      DenseMatrix parts = gram(block, in, norms);
      for (int i = 0; i < block.rhs_count(); ++i, ++value) {
        for (int rhs = 0; rhs < in.rhs_count(); ++rhs) parts(i, rhs) /= shift_[rhs] + factor_[rhs] * *value;
      }
      multiply(product, block, parts, &product);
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
