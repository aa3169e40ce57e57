#include "common/job/conventions.h"

#include <algorithm>

#include "common/job/facts.h"
#include "common/job/quarks.h"
#include "common/job/refuse.h"

namespace quarry {
namespace {

bool lacks_u0(const v1::Fermion& fermion) {
  return fermion.action() == v1::Fermion::ACTION_ASQTAD && !fermion.has_u0();
}

void follow_u0(v1::Fermion& fermion, const v1::Generate& chain, int step) {
  if (chain.has_u0()) return fermion.set_u0(chain.u0());
  const auto sea =
      std::ranges::find_if(chain.fermion(), [](const v1::Fermion& one) { return one.has_u0() && one.u0() != 1; });
  if (sea == chain.fermion().end()) return;
  refuse(fmt::format("step.{}.fermion.u0", step), "is missing; it would be 1, but the sea quarks have {}", sea->u0());
}

}  // namespace

void follow_chain(v1::Job& job, const v1::Generate& chain) {
  for (int i = 0; i < job.step_size(); ++i) {
    v1::Step& step = *job.mutable_step(i);
    const v1::Fermion* fermion = fermion_of(job.step(i));
    if (fermion != nullptr && lacks_u0(*fermion)) follow_u0(*fermion_of(step), chain, i);
    if (!step.has_gluon_propagator() || step.gluon_propagator().has_beta()) continue;
    // With an adjoint term, g^2 is not 2N / beta. The one-loop action's beta is 10 / g^2.
    if (chain.beta() == 0 || chain.beta_adjoint() != 0) continue;
    const bool is_one_loop = chain.action() == v1::Generate::ACTION_ONE_LOOP_SYMANZIK;
    step.mutable_gluon_propagator()->set_beta(is_one_loop ? chain.beta() * colours_of(job) / 5 : chain.beta());
  }
}

}  // namespace quarry
