#include "server/scheduler/state/step_keys.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/job/dependencies.h"
#include "common/job/facts.h"
#include "common/job/step_definition.h"
#include "common/rpc/sha256.h"

namespace quarry::server {

StepKeys::StepKeys(const v1::Job& job, const Files& step_files) : shape_(shape_of(job)) {
  for (int i = 0; i < job.step_size(); ++i) {
    v1::Step step = job.step(i);
    step.clear_name();
    rename_file(step, step_files);
    std::string text =
        fmt::format("{} {} {}", group_of(job), fmt::join(extents_of(job), ","), sha256_of(step.SerializeAsString()));
    bool depends_on_grid = definition_of(step).depends_on_grid(step);
    for (const int earlier : dependencies_of(job, i)) {
      const std::string& name = job.step(earlier).name();
      text += fmt::format(" {}{:?}", recipes_[earlier].digest,
                          std::ranges::count(definition_of(step).propagators_read(step), name) > 0 ? name : "");
      depends_on_grid |= recipes_[earlier].depends_on_grid;
    }
    recipes_.push_back({sha256_of(text), depends_on_grid});
  }
}

std::string StepKeys::key(int step, const std::string& blob, const std::string& identity, const v1::Pool& pool) const {
  const Recipe& recipe = recipes_.at(step);
  const std::string grid =
      recipe.depends_on_grid ? fmt::to_string(fmt::join(grid_for(shape_, widest_group(shape_, pool)), ",")) : "";
  return sha256_of(fmt::format("{} {:?} {:?} {:?} {:?} {}", recipe.digest, blob, identity, pool.platform().build(),
                               pool.platform().device(), grid));
}

}  // namespace quarry::server
