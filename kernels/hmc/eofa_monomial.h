// The exact one-flavour algorithm for domain walls (Chen and Chiu, arXiv:1403.1683), in four dimensions.
//
// Let G(m+, m-) be the quark's propagator with a mass for each chirality, and delta = heavy - light. Raising one mass
// at a time gives det M(heavy) / det M(light) = det K+ det K-, with
//
//   K+ = 1 + delta P+ G(light, heavy) P+,    K- = 1 + delta P- G(light, light) P-.
//
// Both are Hermitian, with eigenvalues from 1 to heavy / light. So the action is a sum of two phi† K phi, and a force
// takes two plain solves.
//
// Unequal masses make the operator far from normal, which doubles CG's iterations. The solves therefore use a balanced
// basis, in which slice s is scaled by skew^s. Both chiralities then have the mass sqrt(m+ m-); see QuarkMass::skew.
#pragma once

#include "kernels/hmc/wilson_monomials.h"

namespace quarry {

/// It has the weight of the ratio, whose light mass must be above 0.
std::unique_ptr<Monomial> eofa_monomial(const WilsonRatio& ratio);

}  // namespace quarry
