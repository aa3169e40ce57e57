// The clover term, and operators of its form. They act within a site, are Hermitian and preserve chirality, so each is
// two blocks of 2N x 2N numbers.
#pragma once

#include "kernels/field/epilogue.h"
#include "kernels/gauge/gradient.h"

namespace quarry {

/// -(csw / 2) sum over mu < nu of gamma_mu gamma_nu (Q - Q†) / 8, where Q sums the four leaves. Collective.
Field clover_term(const GaugeField& u, double csw);

/// A gradient with respect to the blocks. It need not be Hermitian, so it holds all their entries.
inline Field zero_block_gradient(const Field& blocks) {
  return Field::zero(blocks.shape().of(SiteType::colour_matrix(blocks.colours(), 8)));
}

/// Given a gradient with respect to the blocks of clover_term, adds the gradient with respect to the links. Collective.
void pull_back_clover(const Field& of_blocks, const GaugeField& u, double csw, LinkGradient& gradient);

/// On the sites of the spinors, adds weight left right†, which is the gradient of weight Re left† A right.
void add_block_products(Field& gradient, double weight, const Field& left, const Field& right);
/// gradient += weight blocks
void add_blocks(Field& gradient, double weight, const Field& blocks);

/// (blocks + diagonal)^-1. `log_determinant`, unless it is null, receives log |det (blocks + diagonal)|.
Field inverse_blocks(const Field& blocks, double diagonal, const Sums* log_determinant = nullptr);

/// Multiplies each spinor by its site's blocks, which have the precision of its arithmetic. `out` may be `in`.
void apply_blocks(const Field& blocks, Field& out, const Field& in, const Epilogue& epilogue = {});

}  // namespace quarry
