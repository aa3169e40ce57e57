// The gluon propagator in Landau gauge.
#include "common/job/facts.h"
#include "common/job/refuse.h"
#include "common/job/step_definition.h"

namespace quarry {
namespace {

bool measures_a_chain(const v1::Job& job) { return job.has_generate() || job.input().has_ensemble(); }

struct GluonPropagatorStep final : StepDefinition {
  void follow_chain(v1::Step& step, const v1::Generate& chain, const StepInJob& where) const override {
    // With an adjoint term, g^2 is not 2N / beta.
    if (step.gluon_propagator().has_beta() || chain.beta() == 0 || chain.beta_adjoint() != 0) return;
    // The one-loop action's beta is 10 / g^2.
    const bool is_one_loop = chain.action() == v1::Generate::ACTION_ONE_LOOP_SYMANZIK;
    step.mutable_gluon_propagator()->set_beta(is_one_loop ? chain.beta() * colours_of(where.job) / 5 : chain.beta());
  }

  void fill_and_check(v1::Step& step, const v1::Step& /*given*/, const StepInJob& where) const override {
    if (step.gluon_propagator().has_beta()) return;
    refuse(where.key("beta"), "is missing; it gives the coupling, which {} does not",
           measures_a_chain(where.job) ? "a chain with beta = 0 or an adjoint term" : "a file");
  }

  void require_sound(const v1::Step& /*step*/, const StepInJob& where) const override {
    // A file may be in Landau gauge already, so the step accepts it and reports its theta.
    if (!measures_a_chain(where.job) || history_before(where.job, where.index).is_in_landau_gauge) return;
    refuse(where.key("kind"), R"("gluon_propagator" needs Landau gauge; put such a gauge_fix before it, )"
                              "with no step between them that changes the field");
  }

  StepMemory memory(const v1::Step& /*step*/, const SiteBytes& bytes) const override {
    return {.scratch = 3 * bytes.algebra};
  }

  bool depends_on_grid(const v1::Step& /*step*/) const override { return true; }
};

}  // namespace

const StepDefinition& gluon_propagator_definition() {
  static const GluonPropagatorStep definition;
  return definition;
}

}  // namespace quarry
