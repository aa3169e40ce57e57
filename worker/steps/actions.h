// Translates the gauge and fermion actions of a job with defaults into the kernels' types.
#pragma once

#include "kernels/hmc/theory.h"
#include "quarry/v1/job.pb.h"

namespace quarry::worker {

GaugeAction gauge_action_of(const v1::Generate& generate);
Coordinate boundary_of(const v1::Fermion& fermion);
QuarkAction action_of(const v1::Fermion& fermion);
Theory theory_of(const v1::Generate& generate);

}  // namespace quarry::worker
