// One step of smearing or flow, in which all links change at once. C is the sum of a link's staples. With
// `directions` = 3, temporal links are neither changed nor used. Collective.
#pragma once

#include <vector>

#include "kernels/gauge/gauge_field.h"

namespace quarry {

/// U = exp(TA(rho C U†)) U
void stout_smear(GaugeField& u, double rho, int directions);

/// U = Proj((1 - alpha) U + alpha C / number of staples). With one alpha this is APE. With more it is HYP
/// (Hasenfratz and Knechtli, 2001): the staples are of links that were smeared with the later alphas, without
/// the directions of the staples that they serve. Throws NumericalError if a projection is singular.
void projected_smear(GaugeField& u, const std::vector<double>& alphas, int directions);

/// dU/dt = TA(C U†) U, by Lüscher's third-order Runge-Kutta (arXiv:1006.4518).
void wilson_flow_step(GaugeField& u, double step);

}  // namespace quarry
