#include "kernels/dirac/wilson.h"

#include "kernels/dirac/clover.h"
#include "kernels/dirac/doublet.h"

namespace quarry {
namespace {

const Field& in_precision_of(const Field& vector, const Field& exact, std::optional<Field>& rounded) {
  const bool is_exact = vector.precision() == exact.precision();
  if (!is_exact && !rounded) rounded = exact.copy_in(Precision::float32);
  return is_exact ? exact : *rounded;
}

}  // namespace

Field times_gamma5(Field x) {
  kIGamma5.apply(Dagger::no, x, x);
  Field product = Field::zero_like(x);
  caxpy(product, {0, -1}, x);
  return product;
}

const Field& SiteTerms::Blocks::for_vector(const Field& vector) const {
  return in_precision_of(vector, exact, rounded);
}

std::pair<Field, Field> doublet_blocks(const Field& clover, const QuarkMass& mass, const Sums* log_determinant) {
  const double diagonal = 4 + mass.mass;
  Field k = inverse_blocks(product_of_blocks(clover, diagonal, clover, diagonal),
                           mass.mu * mass.mu - mass.epsilon * mass.epsilon, 0, log_determinant);
  Field dk = product_of_blocks(clover, diagonal, k, 0);
  return {std::move(k), std::move(dk)};
}

SiteTerms::SiteTerms(const WilsonAction& action, const Field* clover, const QuarkMass& mass)
    : slices_(mass.epsilon != 0 ? 2 : action.slices()),
      mass_(mass),
      diagonal_(4 + mass.mass),
      next_(0),
      b_(1),
      c_(0),
      clover_(clover) {
  if (const auto& wall = action.wall) {
    b_ = wall->b;
    c_ = wall->c;
    diagonal_ = b_ * (4 - wall->m5) + 1;
    next_ = c_ * (4 - wall->m5) - 1;
  }
  if (clover == nullptr) return;
  if (mass.epsilon == 0) {
    inverse_ = {inverse_blocks(*clover, diagonal_, mass.mu)};
    return;
  }
  auto [k, dk] = doublet_blocks(*clover, mass);
  inverse_ = {std::move(k)};
  doublet_dk_ = {std::move(dk)};
}

FifthOperator SiteTerms::over_a(double same, double next) const {
  if (mass_.mu != 0) {
    const double size = same / (diagonal_ * diagonal_ + mass_.mu * mass_.mu);
    return {mass_.mass, size * diagonal_, 0, 0, -size * mass_.mu};
  }
  return {mass_.mass, same / diagonal_, next / diagonal_, -next_ / diagonal_, 0, mass_.skew};
}

std::optional<double> SiteTerms::scalar_g() const {
  if (inverse_ || next_ != 0 || c_ != 0 || mass_.mu != 0 || mass_.epsilon != 0) return std::nullopt;
  return b_ / diagonal_;
}

void SiteTerms::apply_a(Field& out, const Field& in, const Epilogue& epilogue) const {
  if (clover_ == nullptr)
    return FifthOperator{mass_.mass, diagonal_, next_, 0, mass_.mu, mass_.skew}.apply(Dagger::no, out, in, epilogue);
  apply_blocks(in_precision_of(in, *clover_, rounded_clover_), Dagger::no, mass_.mu, out, in,
               shift_epilogue(out, in, epilogue, diagonal_, 1));
}

void SiteTerms::apply_b(Field& out, const Field& in, const Epilogue& epilogue) const {
  FifthOperator{mass_.mass, b_, c_, 0, 0, mass_.skew}.apply(Dagger::no, out, in, epilogue);
}

void SiteTerms::apply_a_inverse(Field& out, const Field& in, const Epilogue& epilogue) const {
  if (b_is_one()) return apply_g(Dagger::no, out, in, epilogue);
  over_a(1, 0).apply(Dagger::no, out, in, epilogue);
}

void SiteTerms::apply_g(Dagger dagger, Field& out, const Field& in, const Epilogue& epilogue) const {
  const Field* inverse = inverse_ ? &inverse_->for_vector(in) : nullptr;
  if (mass_.epsilon != 0) {
    return apply_doublet_inverse(mass_, inverse, doublet_dk_ ? &doublet_dk_->for_vector(in) : nullptr, dagger, out, in,
                                 epilogue);
  }
  if (inverse != nullptr) return apply_blocks(*inverse, dagger, 0, out, in, epilogue);
  over_a(b_, c_).apply(dagger, out, in, epilogue);
}

void SiteTerms::apply_g_after_dslash(const DslashLinks& links, Dagger dagger, Field& out, const Field& in,
                                     const Epilogue& epilogue) const {
  if (const std::optional<double> g = scalar_g()) return wilson_dslash(links, dagger, out, in, epilogue.scaled_by(*g));
  if (mass_.epsilon != 0) {
    Field hopped = Field::like(out);
    wilson_dslash(links, dagger, hopped, in, {.active = epilogue.active});
    return apply_g(dagger, out, hopped, epilogue);
  }
  if (inverse_) return wilson_dslash(links, inverse_->for_vector(in), dagger, out, in, epilogue);
  const FifthOperator g = over_a(b_, c_);
  if (!is_plain_twisted()) return wilson_dslash(links, g, dagger, out, in, epilogue);
  wilson_dslash(links, Twist{(dagger == Dagger::yes ? -1 : 1) * g.twist / g.same}, dagger, out, in,
                epilogue.scaled_by(g.same));
}

}  // namespace quarry
