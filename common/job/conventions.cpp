#include "common/job/conventions.h"

#include <algorithm>

#include "common/job/quarks.h"
#include "common/job/refuse.h"
#include "common/job/step_definition.h"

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
    definition_of(step).follow_chain(step, chain, {job, i});
  }
}

}  // namespace quarry
