// A real field A_mu(x), through which a quark of charge q sees the links exp(i q A_mu(x)) U_mu(x). Collective.
#pragma once

#include "kernels/gauge/gauge_field.h"

namespace quarry {

/// Allocates a photon field, whose values start undefined. A site holds A_x + i A_y and A_z + i A_t.
inline Field photon_field(const Lattice& lattice) { return {lattice, Sites::all, SiteType::numbers(kDirections / 2)}; }

/// Draws a quenched, non-compact photon field of QED_L in Feynman gauge, by a Fourier transform. <|A_mu(k)|^2> is V /
/// sum of 4 sin^2(k_nu / 2), and 0 where k_x = k_y = k_z = 0.
Field draw_photon(const Lattice& lattice, std::uint64_t key);

GaugeField charged_links(const GaugeField& u, const Field& photon, double charge);
/// exp(2 pi i twist[mu] / L_mu) U_mu(x), as a constant A would give.
GaugeField twisted_links(const GaugeField& u, const std::array<double, kDirections>& twist);

}  // namespace quarry
