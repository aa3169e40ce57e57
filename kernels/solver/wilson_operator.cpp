#include "kernels/solver/wilson_operator.h"

#include <algorithm>

#include "kernels/fermion/clover.h"

namespace quarry {

void SchurNormalOperator::apply_adjoint(Field& out, const Field& p, const Active& active, const Sums* norms) const {
  Field even(p.lattice(), Sites::even, components_, p.depth());
  const Mix plain{.active = active};
  Mix last{.x = &p, .own = 1, .hop = -0.25, .active = active, .norms = norms};
  if (const auto g = terms_.scalar_g()) {
    apply_wilson_hop(links_, Dagger::yes, even, p, plain);
    last.hop = -0.25 * *g * *g;
    return apply_wilson_hop(links_, Dagger::yes, out, even, last);
  }
  terms_.apply_g_after_hop(links_, Dagger::yes, even, p, plain);
  terms_.apply_g_after_hop(links_, Dagger::yes, out, even, last);
}

void SchurNormalOperator::start(const Field& p, const Active& active, const Sums* norms) {
  kept_.reset();
  apply_adjoint(kept_.emplace(Field::like(p)), p, active, norms);
}

void SchurNormalOperator::finish(Field& out, const Mix& mix) {
  apply_schur(out, *kept_, mix);
  kept_.reset();
}

void SchurNormalOperator::apply_schur(Field& out, const Field& in, const Mix& mix) const {
  Field even(out.lattice(), Sites::even, components_, out.depth());
  const Mix plain{.active = mix.active};
  const std::optional<double> g = terms_.scalar_g();
  if (g) {
    apply_wilson_hop(links_, Dagger::no, even, in, plain);
  } else {
    Field odd = Field::like(in);
    terms_.apply_g(Dagger::no, odd, in, plain);
    terms_.apply_g_after_hop(links_, Dagger::no, even, odd, plain);
  }

  // A hop mixes in one vector, and that must be the 1 of S.
  Mix last{mix.keep, &in, mix.hop, mix.hop, mix.active, mix.norms};
  if (mix.x != nullptr && std::ranges::any_of(mix.own.at, [](double factor) { return factor != 0; })) {
    axpby(out, mix.own, *mix.x, mix.keep, mix.active);
    last.keep = 1;
  }
  apply_wilson_hop(links_, Dagger::no, out, even, last.with_hop_times(-0.25 * g.value_or(1) * g.value_or(1)));
}

WilsonOperator::WilsonOperator(const GaugeField& u, const WilsonAction& action)
    : HopForms(wilson_links(u, action.boundary)), action_(action) {
  if (action.csw != 0) clover_ = clover_term(u, action.csw);
}

const Modes& WilsonOperator::find_modes(double mass, const ModeSearch& search, const Pulse& pulse) {
  modes_.reset();
  forget_copy();
  mass_of_modes_ = mass;
  const SiteTerms site_terms = terms(mass);
  SchurNormalOperator normal(exact(), site_terms, action_.slices());
  return modes_.emplace(lowest_modes(normal, search, pulse));
}

}  // namespace quarry
