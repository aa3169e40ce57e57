#include "kernels/dirac/wilson.h"

#include "kernels/dirac/clover.h"

namespace quarry {
namespace {

const Field& in_precision_of(const Field& vector, const Field& exact, std::optional<Field>& rounded) {
  const bool is_exact = vector.precision() == exact.precision();
  if (!is_exact && !rounded) rounded = exact.copy_in(Precision::float32);
  return is_exact ? exact : *rounded;
}

}  // namespace

SiteTerms::SiteTerms(const WilsonAction& action, const Field* clover, double mass, double twist)
    : slices_(action.slices()),
      mass_(mass),
      diagonal_(4 + mass),
      next_(0),
      twist_(twist),
      b_(1),
      c_(0),
      clover_(clover) {
  if (const auto& wall = action.wall) {
    b_ = wall->b;
    c_ = wall->c;
    diagonal_ = b_ * (4 - wall->m5) + 1;
    next_ = c_ * (4 - wall->m5) - 1;
  }
  if (clover != nullptr) inverse_ = inverse_blocks(*clover, diagonal_);
}

FifthOperator SiteTerms::over_a(double same, double next) const {
  if (twist_ != 0) {
    const double size = same / (diagonal_ * diagonal_ + twist_ * twist_);
    return {mass_, size * diagonal_, 0, 0, -size * twist_};
  }
  return {mass_, same / diagonal_, next / diagonal_, -next_ / diagonal_};
}

std::optional<double> SiteTerms::scalar_g() const {
  if (inverse_ || next_ != 0 || c_ != 0 || twist_ != 0) return std::nullopt;
  return b_ / diagonal_;
}

void SiteTerms::apply_a(Field& out, const Field& in, const Epilogue& epilogue) const {
  if (clover_ == nullptr) return FifthOperator{mass_, diagonal_, next_, 0, twist_}.apply(Dagger::no, out, in, epilogue);
  apply_blocks(in_precision_of(in, *clover_, rounded_clover_), out, in,
               shift_epilogue(out, in, epilogue, diagonal_, 1));
}

void SiteTerms::apply_b(Field& out, const Field& in, const Epilogue& epilogue) const {
  FifthOperator{mass_, b_, c_}.apply(Dagger::no, out, in, epilogue);
}

void SiteTerms::apply_a_inverse(Field& out, const Field& in, const Epilogue& epilogue) const {
  if (!inverse_) return over_a(1, 0).apply(Dagger::no, out, in, epilogue);
  apply_blocks(in_precision_of(in, *inverse_, rounded_inverse_), out, in, epilogue);
}

void SiteTerms::apply_g(Dagger dagger, Field& out, const Field& in, const Epilogue& epilogue) const {
  // With a clover term B is 1 and A is Hermitian.
  if (inverse_) return apply_a_inverse(out, in, epilogue);
  over_a(b_, c_).apply(dagger, out, in, epilogue);
}

void SiteTerms::apply_g_after_dslash(const DslashLinks& links, Dagger dagger, Field& out, const Field& in,
                                     const Epilogue& epilogue) const {
  if (const std::optional<double> g = scalar_g()) return wilson_dslash(links, dagger, out, in, epilogue.scaled_by(*g));
  if (!inverse_) return wilson_dslash(links, over_a(b_, c_), dagger, out, in, epilogue);
  wilson_dslash(links, in_precision_of(in, *inverse_, rounded_inverse_), dagger, out, in, epilogue);
}

}  // namespace quarry
