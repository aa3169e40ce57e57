#include "common/job/admission.h"

#include <algorithm>

#include "common/job/defaults.h"
#include "common/job/facts.h"
#include "common/job/history.h"
#include "common/job/refuse.h"

namespace quarry {
namespace {

/// The flow's fastest mode decays at the rate 16, and the Runge-Kutta scheme is stable up to a product of 2.51.
constexpr double kLongestFlowStep = 0.157;

void require_one_loop_keys(const v1::Generate& given, const v1::Generate& filled) {
  if (filled.action() != v1::Generate::ACTION_ONE_LOOP_SYMANZIK) return;
  if (!given.has_u0()) {
    refuse("generate.u0", "is missing; give the fourth root of the plaquette, or 1 for the tree-level action");
  }
  if (given.has_sea() && !given.has_sea_flavors() && filled.sea_flavors() == 0) {
    refuse("generate.sea", "would be ignored, as there are no such sea quarks; remove it, or give sea_flavors");
  }
}

}  // namespace

v1::Job admitted(const v1::Job& job) {
  v1::Job filled = with_defaults(job);
  for (int step = 0; step < filled.step_size(); ++step) require_sound_step(filled, step);
  if (!filled.has_generate()) return filled;
  require_one_loop_keys(job.generate(), filled.generate());
  require_thermalisation(filled.generate());
  return filled;
}

void require_thermalisation(const v1::Generate& generate) {
  if (generate.has_thermalize() || (generate.configurations() == 1 && generate.streams() == 1)) return;
  refuse("generate.thermalize",
         "is missing, so the {} links of the start would be averaged in; give the updates to leave out, or 0",
         generate.start() == v1::Generate::START_HOT ? "random" : "unit");
}

void require_sound_step(const v1::Job& job, int step) {
  const v1::Step& own = job.step(step);
  const auto at = [&](const char* part) { return fmt::format("step.{}.{}", step, part); };
  if (own.has_flow() && own.flow().step() > kLongestFlowStep) {
    refuse(at("step"), "must be at most {}, not {}: the flow is unstable with longer steps", kLongestFlowStep,
           own.flow().step());
  }
  if (own.has_form_factors()) {
    const auto& boundary = own.form_factors().fermion().boundary();
    if (std::count(boundary.begin(), boundary.end() - 1, -1) > 0) {
      refuse(at("fermion.boundary"), "must be periodic in space: three antiperiodic quarks make no baryon at rest");
    }
  }
  // A file may have been fixed before, so its theta is given instead.
  const bool is_of_chain = job.has_generate() || job.input().has_ensemble();
  if (own.has_gluon_propagator() && is_of_chain && !history_before(job, step).is_in_landau_gauge) {
    refuse(at("kind"), R"("gluon_propagator" needs Landau gauge; put such a gauge_fix before it, )"
                       "with no step between them that changes the field");
  }
}

void require_open_boundaries_known(const v1::Job& job, const std::string& file) {
  if (job.has_generate()) {
    refuse("generate.start_file", "{:?} has open boundaries in time, but a chain is periodic", file);
  }
  for (int step = 0; step < job.step_size(); ++step) {
    const v1::Step& own = job.step(step);
    if (own.has_plaquette() || own.has_random_gauge() || own.has_save()) continue;
    throw BadInput(fmt::format("{} has open boundaries in time, which the step {:?} does not know; only plaquette, "
                               "random_gauge and save do",
                               file, own.name()),
                   fmt::format("step.{}.kind", step));
  }
}

}  // namespace quarry
