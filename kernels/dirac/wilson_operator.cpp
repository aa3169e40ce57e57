#include "kernels/dirac/wilson_operator.h"

#include "kernels/dirac/clover.h"

namespace quarry {
namespace {

/// The links and site terms that every form of the operator is built from.
struct WilsonParts {
  [[nodiscard]] FieldShape spinors(Sites sites) const {
    return links->colour_vectors(sites).of(SiteType::spinor(links->colours(), terms->slices()));
  }

  LinksPtr links;
  std::shared_ptr<const SiteTerms> terms;
};

class WilsonDirac final : public EvenOddOperator, WilsonParts {
 public:
  explicit WilsonDirac(WilsonParts parts) : WilsonParts(std::move(parts)) {}

  [[nodiscard]] FieldShape domain() const override { return spinors(Sites::all); }

  void apply_diagonal(Field& out, const Field& in, const Epilogue& epilogue) const override {
    terms->apply_a(out, in, epilogue);
  }
  void apply_diagonal_inverse(Field& out, const Field& in, const Epilogue& epilogue) const override {
    terms->apply_a_inverse(out, in, epilogue);
  }
  void apply_off_diagonal(Field& out, const Field& in, const Epilogue& epilogue) const override {
    std::optional<Field> b_in;
    if (!terms->b_is_one()) terms->apply_b(b_in.emplace(Field::like(in)), in, {.active = epilogue.active});
    wilson_dslash(*links, Dagger::no, out, b_in ? *b_in : in, epilogue.scaled_by(-0.5));
  }
};

class WilsonSchur final : public Operator, WilsonParts {
 public:
  explicit WilsonSchur(WilsonParts parts) : WilsonParts(std::move(parts)) {}

  [[nodiscard]] FieldShape domain() const override { return spinors(Sites::odd); }

  void apply(Field& out, const Field& in, const Epilogue& epilogue) const override {
    Field even(spinors(Sites::even), in.rhs_count());
    const Epilogue plain{.active = epilogue.active};
    const std::optional<double> g = terms->scalar_g();
    if (g) {
      wilson_dslash(*links, Dagger::no, even, in, plain);
    } else {
      Field odd = Field::like(in);
      terms->apply_g(Dagger::no, odd, in, plain);
      terms->apply_g_after_dslash(*links, Dagger::no, even, odd, plain);
    }
    const double factor = -0.25 * g.value_or(1) * g.value_or(1);
    wilson_dslash(*links, Dagger::no, out, even, shift_epilogue(out, in, epilogue, 1, factor));
  }
};

class WilsonSchurAdjoint final : public Operator, WilsonParts {
 public:
  explicit WilsonSchurAdjoint(WilsonParts parts) : WilsonParts(std::move(parts)) {}

  [[nodiscard]] FieldShape domain() const override { return spinors(Sites::odd); }

  void apply(Field& out, const Field& in, const Epilogue& epilogue) const override {
    // The Dslash that is fused with G stores its own result in `out` first.
    if (epilogue.out_scale != 0 || epilogue.x != nullptr) {
      return apply_epilogue(out, (*this)(in, epilogue.active), epilogue);
    }
    Field even(spinors(Sites::even), in.rhs_count());
    const Epilogue plain{.active = epilogue.active};
    if (const std::optional<double> g = terms->scalar_g()) {
      wilson_dslash(*links, Dagger::yes, even, in, plain);
      return wilson_dslash(*links, Dagger::yes, out, even, shift_epilogue(out, in, epilogue, 1, -0.25 * *g * *g));
    }
    terms->apply_g_after_dslash(*links, Dagger::yes, even, in, plain);
    terms->apply_g_after_dslash(*links, Dagger::yes, out, even, shift_epilogue(out, in, epilogue, 1, -0.25));
  }
};

}  // namespace

WilsonFermion::WilsonFermion(const GaugeField& u, const WilsonAction& action)
    : Fermion(wilson_links(u, action.boundary)), action_(action) {
  if (action.csw != 0) clover_ = clover_term(u, action.csw);
}

LinkFormat WilsonFermion::fastest_format() const {
  // Links are compressed only for a single slice. Each further slice would expand them again, and with several slices
  // the spinors are most of the traffic anyway.
  return {LinkStorage::float32, colours() == 3 && action_.slices() == 1 && device::is_gpu() ? kCayleyLink : kWholeLink};
}

OperatorPtr WilsonFermion::operator_of_modes(double mass) { return WilsonOperators(*this, mass).normal(); }

std::shared_ptr<const EvenOddOperator> WilsonOperators::dirac(const LinkFormat& format) const {
  return std::make_shared<WilsonDirac>(WilsonParts{fermion_->links_in(format), terms_});
}

OperatorPtr WilsonOperators::schur(const LinkFormat& format) const {
  return std::make_shared<WilsonSchur>(WilsonParts{fermion_->links_in(format), terms_});
}

OperatorPtr WilsonOperators::schur_adjoint(const LinkFormat& format) const {
  return std::make_shared<WilsonSchurAdjoint>(WilsonParts{fermion_->links_in(format), terms_});
}

OperatorPtr WilsonOperators::normal(const LinkFormat& format) const {
  return normal_operator(schur_adjoint(format), schur(format));
}

}  // namespace quarry
