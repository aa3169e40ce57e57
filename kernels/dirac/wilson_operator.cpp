#include "kernels/dirac/wilson_operator.h"

#include <algorithm>

#include "kernels/dirac/clover.h"

namespace quarry {

void SchurNormalOperator::apply_adjoint(Field& out, const Field& p, const RhsMask& active, const Sums* norms) const {
  Field even(p.lattice(), Sites::even, components_, p.rhs_count());
  const Epilogue plain{.active = active};
  Epilogue last{.x = &p, .x_scale = 1, .scale = -0.25, .active = active, .norms = norms};
  if (const auto g = terms_.scalar_g()) {
    wilson_dslash(links_, Dagger::yes, even, p, plain);
    last.scale = -0.25 * *g * *g;
    return wilson_dslash(links_, Dagger::yes, out, even, last);
  }
  terms_.apply_g_after_dslash(links_, Dagger::yes, even, p, plain);
  terms_.apply_g_after_dslash(links_, Dagger::yes, out, even, last);
}

void SchurNormalOperator::start(const Field& p, const RhsMask& active, const Sums* norms) {
  kept_.reset();
  apply_adjoint(kept_.emplace(Field::like(p)), p, active, norms);
}

void SchurNormalOperator::finish(Field& out, const Epilogue& epilogue) {
  apply_schur(out, *kept_, epilogue);
  kept_.reset();
}

void SchurNormalOperator::apply_schur(Field& out, const Field& in, const Epilogue& epilogue) const {
  Field even(out.lattice(), Sites::even, components_, out.rhs_count());
  const Epilogue plain{.active = epilogue.active};
  const std::optional<double> g = terms_.scalar_g();
  if (g) {
    wilson_dslash(links_, Dagger::no, even, in, plain);
  } else {
    Field odd = Field::like(in);
    terms_.apply_g(Dagger::no, odd, in, plain);
    terms_.apply_g_after_dslash(links_, Dagger::no, even, odd, plain);
  }

  // A hop mixes in one vector, and that must be the 1 of S.
  Epilogue last{epilogue.out_scale, &in, epilogue.scale, epilogue.scale, epilogue.active, epilogue.norms};
  if (epilogue.x != nullptr && std::ranges::any_of(epilogue.x_scale.at, [](double factor) { return factor != 0; })) {
    axpby(out, epilogue.x_scale, *epilogue.x, epilogue.out_scale, epilogue.active);
    last.out_scale = 1;
  }
  wilson_dslash(links_, Dagger::no, out, even, last.scaled_by(-0.25 * g.value_or(1) * g.value_or(1)));
}

WilsonOperator::WilsonOperator(const GaugeField& u, const WilsonAction& action)
    : HopForms(wilson_links(u, action.boundary)), action_(action) {
  if (action.csw != 0) clover_ = clover_term(u, action.csw);
}

const Modes& WilsonOperator::find_modes(double mass, const ModeSearch& search, const Progress& progress) {
  modes_.reset();
  forget_copy();
  mass_of_modes_ = mass;
  const SiteTerms site_terms = terms(mass);
  SchurNormalOperator normal(exact(), site_terms, action_.slices());
  return modes_.emplace(lowest_modes(normal, search, progress));
}

}  // namespace quarry
