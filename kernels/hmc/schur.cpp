#include "kernels/hmc/schur.h"

#include "kernels/dirac/clover.h"
#include "kernels/dirac/outer_product.h"
#include "kernels/dirac/source.h"

namespace quarry {

Schur::Schur(Evaluation& on, const WilsonAction& action, const WilsonMass& mass)
    : on_(on),
      m_(on.wilson(action)),
      terms_(m_.terms(mass.mass, mass.twist)),
      exact_(m_.exact(), terms_, action.slices()) {}

Field Schur::gaussian(const Noise& noise) const {
  Field xi = exact_.vector(1);
  fill_gaussian_noise(xi, noise);
  return xi;
}

Field Schur::times(const Field& in) const {
  Field out = Field::like(in);
  exact_.apply_schur(out, in, {});
  return out;
}

Field Schur::adjoint_times(const Field& in) const {
  Field out = Field::like(in);
  exact_.apply_adjoint(out, in);
  return out;
}

/// Each H, and each G = A^-1 of a clover term, lies between what the operators to its left and right have made.
void Schur::add_gradient(double weight, const Field& left, const Field& right) const {
  const auto hopped = [&](Dagger dagger, const Field& in) {
    Field out(in.lattice(), opposite(in.sites()), in.components());
    terms_.apply_g_after_dslash(m_.exact(), dagger, out, in, {});
    return out;
  };
  const auto add_hop = [&](const Field& before, const Field& after) {
    const Coordinate& boundary = m_.action().boundary;
    add_spin_outer_products(on_.gradient(), {before, after, 1, -weight / 4, boundary}, -1, on_.u.colours());
    add_spin_outer_products(on_.gradient(), {after, before, 1, -weight / 4, boundary}, 1, on_.u.colours());
  };
  Field right_odd = Field::like(right);
  terms_.apply_g(Dagger::no, right_odd, right);
  const Field right_even = hopped(Dagger::no, right_odd);
  const Field left_even = hopped(Dagger::yes, left);
  add_hop(left, right_even);
  add_hop(left_even, right_odd);
  if (m_.clover() == nullptr) return;
  add_block_products(on_.clover_gradient(), weight / 4, left_even, right_even);
  add_block_products(on_.clover_gradient(), weight / 4, hopped(Dagger::yes, left_even), right_odd);
}

PositiveOperator Schur::squared() {
  const int slices = m_.action().slices();
  return {exact_,
          [this, slices](const LinkForm& form) {
            return std::make_unique<SchurNormalOperator>(m_.in(form), terms_, slices);
          },
          fastest_wilson_form(on_.u.colours(), slices)};
}

}  // namespace quarry
