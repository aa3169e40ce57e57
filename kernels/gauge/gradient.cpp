#include "kernels/gauge/gradient.h"

#include "kernels/field/linear_algebra.h"

namespace quarry {
namespace {

/// Appends the derivatives of a path with respect to `field`. The stage's gradient closes the path into a loop, and the
/// derivative for one step is the way round the rest of that loop.
void append_other_ways(std::vector<Path>& ways, const Path& path, const Field& stage_gradient, const Field& field) {
  Coordinate span{};
  for (const PathStep& path_step : path.steps) span = path_step.end_from(span);
  std::vector<PathStep> loop = path.steps;
  loop.push_back(PathStep(stage_gradient, span).reversed());
  for (std::size_t k = 0; k < path.steps.size(); ++k) {
    if (loop[k].links != &field) continue;
    Path& way = ways.emplace_back(Path{{}, path.weight});
    for (std::size_t i = 1; i < loop.size(); ++i) {
      way.steps.push_back(loop[k].sign < 0 ? loop[(k + i) % loop.size()]
                                           : loop[(k + loop.size() - i) % loop.size()].reversed());
    }
  }
}

}  // namespace

void PathSum::plan(std::vector<PathTask>& tasks, std::vector<Path> paths) {
  if (paths.empty()) return;
  if (sum_) {
    paths.insert(paths.begin(), value_of(*sum_));
  } else {
    sum_.emplace(shape_);
  }
  tasks.push_back({&*sum_, std::move(paths)});
}

void PathSum::add(const std::vector<Path>& paths) {
  std::vector<PathTask> tasks;
  plan(tasks, paths);
  sum_paths(tasks);
}

Field& PathSum::field() {
  if (!sum_) sum_ = Field::zero(shape_);
  return *sum_;
}

void add_gradient_through(const std::vector<PathTask>& stages, const Field& last_gradient, const GaugeField& u,
                          LinkGradient& gradient) {
  std::vector<PathSum> of_results;
  of_results.reserve(stages.size());
  std::vector<const Field*> known(stages.size());
  known.back() = &last_gradient;
  const auto ways_round = [&](const Field& field) {
    std::vector<Path> ways;
    for (std::size_t i = 0; i < stages.size(); ++i) {
      if (known[i] == nullptr) continue;
      for (const Path& path : stages[i].paths) append_other_ways(ways, path, *known[i], field);
    }
    return ways;
  };
  std::vector<PathTask> tasks;
  for (auto i = std::ssize(stages) - 2; i >= 0; --i) {
    of_results.emplace_back(u).plan(tasks, ways_round(*stages[i].out));
    known[i] = &of_results.back().field();
  }
  for (int mu = 0; mu < kDirections; ++mu) gradient[mu].plan(tasks, ways_round(u[mu]));
  sum_paths(tasks);
}

}  // namespace quarry
