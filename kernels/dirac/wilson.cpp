#include "kernels/dirac/wilson.h"

#include "kernels/dirac/clover.h"

namespace quarry {

SiteTerms::SiteTerms(int colours, const WilsonAction& action, const Field* clover, double mass, double twist)
    : colours_(colours), mass_(mass), diagonal_(4 + mass), next_(0), twist_(twist), b_(1), c_(0), clover_(clover) {
  if (const auto& wall = action.wall) {
    b_ = wall->b;
    c_ = wall->c;
    diagonal_ = b_ * (4 - wall->m5) + 1;
    next_ = c_ * (4 - wall->m5) - 1;
  }
  if (clover != nullptr) inverse_ = inverse_blocks(*clover, colours, diagonal_);
}

FifthOperator SiteTerms::over_a(double same, double next) const {
  if (twist_ != 0) {
    const double size = same / (diagonal_ * diagonal_ + twist_ * twist_);
    return {colours_, mass_, size * diagonal_, 0, 0, -size * twist_};
  }
  return {colours_, mass_, same / diagonal_, next / diagonal_, -next_ / diagonal_};
}

void SiteTerms::apply_a(Field& out, const Field& in) const {
  if (clover_ != nullptr) return apply_blocks(*clover_, out, in, {.x = &in, .x_scale = diagonal_});
  FifthOperator{colours_, mass_, diagonal_, next_, 0, twist_}.apply(Dagger::no, out, in);
}

void SiteTerms::apply_b(Field& out, const Field& in) const {
  FifthOperator{colours_, mass_, b_, c_}.apply(Dagger::no, out, in);
}

void SiteTerms::apply_a_inverse(Field& out, const Field& in, const Epilogue& epilogue) const {
  if (inverse_) return apply_blocks(*inverse_, out, in, epilogue);
  over_a(1, 0).apply(Dagger::no, out, in, epilogue);
}

void SiteTerms::apply_g(Dagger dagger, Field& out, const Field& in, const Epilogue& epilogue) const {
  if (!inverse_) return over_a(b_, c_).apply(dagger, out, in, epilogue);
  if (in.precision() == Precision::float64) return apply_blocks(*inverse_, out, in, epilogue);
  if (!rounded_inverse_) rounded_inverse_.emplace(in.lattice(), Sites::all, inverse_->components()).assign(*inverse_);
  apply_blocks(*rounded_inverse_, out, in, epilogue);
}

void SiteTerms::apply_g_after_dslash(const DslashLinks& links, Dagger dagger, Field& out, const Field& in,
                                     const Epilogue& epilogue) const {
  if (!inverse_) return wilson_dslash(links, over_a(b_, c_), dagger, out, in, epilogue);
  wilson_dslash(links, dagger, out, in, {.active = epilogue.active});
  apply_g(dagger, out, out, epilogue);
}

std::optional<double> SiteTerms::scalar_g() const {
  if (inverse_ || next_ != 0 || c_ != 0 || twist_ != 0) return std::nullopt;
  return b_ / diagonal_;
}

}  // namespace quarry
