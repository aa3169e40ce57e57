#include "kernels/dirac/staggered_operator.h"

#include "kernels/dirac/staggered_dslash.h"

namespace quarry {
namespace {

/// The error from rounded links, relative to a solve's residual, grows about as m^(-3/2). Below this mass, 16 bits cost
/// more in iterations than they save in time.
constexpr double kMinMassFor16Bits = 0.004;

/// The operator sign * D, from one parity to the other.
class StaggeredDslash final : public Operator {
 public:
  StaggeredDslash(LinksPtr links, Sites from, double sign) : links_(std::move(links)), from_(from), sign_(sign) {}

  [[nodiscard]] FieldShape domain() const override { return links_->colour_vectors(from_); }
  [[nodiscard]] FieldShape range() const override { return links_->colour_vectors(opposite(from_)); }

  void apply(Field& out, const Field& in, const Epilogue& epilogue) const override {
    staggered_dslash(*links_, out, in, epilogue.scaled_by(sign_));
  }

 private:
  LinksPtr links_;
  Sites from_;
  double sign_;
};

class StaggeredDirac final : public EvenOddOperator {
 public:
  StaggeredDirac(LinksPtr links, const Scalars& masses) : links_(std::move(links)), diagonal_(2 * masses) {}

  [[nodiscard]] FieldShape domain() const override { return links_->colour_vectors(Sites::all); }

  void apply_diagonal(Field& out, const Field& in, const Epilogue& epilogue) const override {
    apply_epilogue(out, in, epilogue.scaled_by(diagonal_));
  }
  void apply_diagonal_inverse(Field& out, const Field& in, const Epilogue& epilogue) const override {
    apply_epilogue(out, in, epilogue.scaled_by(1 / diagonal_));
  }
  void apply_off_diagonal(Field& out, const Field& in, const Epilogue& epilogue) const override {
    staggered_dslash(*links_, out, in, epilogue);
  }

 private:
  LinksPtr links_;
  Scalars diagonal_;
};

}  // namespace

std::shared_ptr<const EvenOddOperator> StaggeredFermion::dirac(const Scalars& masses, const LinkFormat& format) {
  return std::make_shared<StaggeredDirac>(links_in(format), masses);
}

OperatorPtr StaggeredFermion::normal(const LinkFormat& format, Sites parity) {
  const LinksPtr links = links_in(format);
  return normal_operator(std::make_shared<StaggeredDslash>(links, parity, 1),
                         std::make_shared<StaggeredDslash>(links, opposite(parity), -1));
}

LinkFormat StaggeredFermion::fastest_format(double mass) const {
  // On a CPU, expanding a link costs more than reading it.
  return {mass >= kMinMassFor16Bits ? LinkStorage::fixed16 : LinkStorage::float32,
          colours() == 3 && device::is_gpu() ? kCayleyLink : kWholeLink};
}

}  // namespace quarry
