// A stochastic estimate of the chiral condensate.
#include <algorithm>

#include "common/job/quark_memory.h"
#include "common/job/quark_step_keys.h"
#include "common/job/quarks.h"
#include "common/job/step_definition.h"

namespace quarry {
namespace {

struct CondensateStep final : StepDefinition {
  void fill_and_check(v1::Step& step, const v1::Step& /*given*/, const StepInJob& where) const override {
    v1::Condensate& condensate = *step.mutable_condensate();
    fill_valence_fermion(*condensate.mutable_fermion(), where);
    require_mass(condensate.fermion(), where);
    check_reconstruct(condensate.reconstruct(), where);
  }

  StepMemory memory(const v1::Step& step, const SiteBytes& bytes) const override {
    const SolverKeys solver(step.condensate());
    const int sources = step.condensate().sources();
    if (is_wilson_type(solver.fermion)) return {.scratch = wilson_solver_scratch(solver, sources, bytes)};
    return {.scratch = staggered_solver_scratch(solver, std::min(sources, bytes.batch), 1, bytes)};
  }

  double cost(const v1::Step& step, const CostModel& model) const override {
    const v1::Condensate& condensate = step.condensate();
    return model.solves(condensate.fermion(), condensate.fermion().mass(), condensate.tolerance(),
                        condensate.sources());
  }
};

}  // namespace

const StepDefinition& condensate_definition() {
  static const CondensateStep definition;
  return definition;
}

}  // namespace quarry
