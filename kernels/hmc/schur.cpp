#include "kernels/hmc/schur.h"

#include "kernels/dirac/clover.h"
#include "kernels/dirac/outer_product.h"
#include "kernels/field/noise.h"

namespace quarry {

Field Schur::gaussian(const Noise& noise) const {
  Field xi(operators_.schur()->domain());
  fill_gaussian_noise(xi, noise);
  return xi;
}

/// Each H, and each G = A^-1 of a clover term, lies between what the operators to its left and right have made.
void Schur::add_gradient(double weight, const Field& left, const Field& right) const {
  const auto hopped = [&](Dagger dagger, const Field& in) {
    Field out(in.shape().on(opposite(in.sites())));
    operators_.terms().apply_g_after_dslash(m_.links(), dagger, out, in, {});
    return out;
  };
  const auto add_hop = [&](const Field& before, const Field& after) {
    const Coordinate& boundary = m_.action().boundary;
    add_spin_outer_products(on_.gradient(), {before, after, 1, -weight / 4, boundary}, -1);
    add_spin_outer_products(on_.gradient(), {after, before, 1, -weight / 4, boundary}, 1);
  };
  Field right_odd = Field::like(right);
  operators_.terms().apply_g(Dagger::no, right_odd, right);
  const Field right_even = hopped(Dagger::no, right_odd);
  const Field left_even = hopped(Dagger::yes, left);
  add_hop(left, right_even);
  add_hop(left_even, right_odd);
  if (m_.clover() == nullptr) return;
  add_block_products(on_.clover_gradient(), weight / 4, left_even, right_even);
  add_block_products(on_.clover_gradient(), weight / 4, hopped(Dagger::yes, left_even), right_odd);
}

}  // namespace quarry
