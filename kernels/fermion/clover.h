// Hermitian operators on one site's spinor that keep its chirality: two blocks of 2N x 2N numbers.
#pragma once

#include "kernels/fermion/hop.h"
#include "kernels/gauge/gauge_field.h"

namespace quarry {

/// -(csw / 2) sum over mu < nu of gamma_mu gamma_nu (Q - Q†) / 8, where Q sums the four leaves. Collective.
Field clover_term(const GaugeField& u, double csw);

/// (blocks + diagonal)^-1
Field inverse_blocks(const Field& blocks, int colours, double diagonal);

/// `out` may be `in`.
void apply_blocks(const Field& blocks, Field& out, const Field& in, const Mix& mix = {});

}  // namespace quarry
