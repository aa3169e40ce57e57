// One step of smearing or flow, in which all links change at once. C is the sum of a link's staples. With
// `directions` = 3, temporal links are neither changed nor used. Collective.
#pragma once

#include <vector>

#include "kernels/gauge/gauge_field.h"

namespace quarry {

/// U = exp(TA(rho C U†)) U
void stout_smear(GaugeField& u, double rho, int directions);

/// U = Proj((1 - alpha) U + alpha C / number of staples). With one alpha this is APE smearing. With more it is HYP
/// smearing (Hasenfratz and Knechtli, 2001): each staple is built from links that were smeared with the later alphas,
/// leaving out the directions of that staple. Throws NumericalError if a projection is singular.
void projected_smear(GaugeField& u, const std::vector<double>& alphas, int directions);

/// dU/dt = TA(C U†) U, by Lüscher's third-order Runge-Kutta (arXiv:1006.4518).
void wilson_flow_step(GaugeField& u, double step);

}  // namespace quarry
