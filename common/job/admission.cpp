#include "common/job/admission.h"

#include <fmt/ranges.h>

#include <vector>

#include "common/job/defaults.h"
#include "common/job/refuse.h"
#include "common/job/step_definition.h"

namespace quarry {
namespace {

void require_one_loop_keys(const v1::Generate& given, const v1::Generate& filled) {
  if (filled.action() != v1::Generate::ACTION_ONE_LOOP_SYMANZIK) return;
  if (!given.has_u0()) {
    refuse("generate.u0", "is missing; give the fourth root of the plaquette, or 1 for the tree-level action");
  }
  if (given.has_sea() && !given.has_sea_flavors() && filled.sea_flavors() == 0) {
    refuse("generate.sea", "would be ignored, as there are no such sea quarks; remove it, or give sea_flavors");
  }
}

/// The kinds of step that support open boundaries, as "a, b and c".
std::string kinds_with_open_boundaries() {
  std::vector<std::string> names;
#define QUARRY_ADD_IF_OPEN(Message, name) \
  if (name##_definition().supports_open_boundaries()) names.emplace_back(#name);
  QUARRY_FOR_EACH_STEP_KIND(QUARRY_ADD_IF_OPEN)
#undef QUARRY_ADD_IF_OPEN
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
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
  definition_of(job.step(step)).require_sound(job.step(step), {job, step});
}

void require_open_boundaries_known(const v1::Job& job, const std::string& file) {
  if (job.has_generate()) {
    refuse("generate.start_file", "{:?} has open boundaries in time, but a chain is periodic", file);
  }
  for (int step = 0; step < job.step_size(); ++step) {
    const v1::Step& own = job.step(step);
    if (definition_of(own).supports_open_boundaries()) continue;
    throw BadInput(fmt::format("{} has open boundaries in time, which the step {:?} does not know; only {} do", file,
                               own.name(), kinds_with_open_boundaries()),
                   StepInJob{job, step}.key("kind"));
  }
}

}  // namespace quarry
