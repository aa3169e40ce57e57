#include "worker/steps/run_steps.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/job/dependencies.h"
#include "common/job/quarks.h"
#include "common/rpc/transport.h"
#include "worker/runtime/interruption.h"
#include "worker/runtime/stopwatch.h"

namespace quarry::worker {
namespace {

void dispatch(const v1::Step& step, StepContext& context) {
#define QUARRY_RUN_IF_KIND(Message, name) \
  if (step.has_##name()) return run_step(step.name(), context);
  QUARRY_FOR_EACH_STEP_KIND(QUARRY_RUN_IF_KIND)
#undef QUARRY_RUN_IF_KIND
  throw Interruption(Interruption::Cause::failed, fmt::format("the step \"{}\" has no kind", step.name()));
}

/// Fails a configuration whose results are too large. The coordinator would refuse its commit on every retry.
void require_room(std::size_t result_bytes) {
  constexpr std::size_t kMostBytes = kMaxMessageBytes / 2;
  if (result_bytes <= kMostBytes) return;
  throw NumericalError(fmt::format("the results of one configuration pass {} MiB; ask for fewer", kMostBytes >> 20));
}

}  // namespace

bool ends_with_new_step(const v1::ConfigurationResult& result, const v1::ConfigurationResult& cached) {
  return std::ranges::count(cached.steps(), result.steps().rbegin()->name(), &v1::StepResult::name) == 0;
}

std::vector<const v1::StepResult*> steps_to_skip(const v1::Job& job, const v1::ConfigurationResult& cached) {
  std::vector<const v1::StepResult*> skipped(job.step_size());
  for (const v1::StepResult& result : cached.steps()) skipped.at(find_step(job, result.name()).value()) = &result;
  for (int i = 0; i < job.step_size(); ++i) {
    if (skipped[i] != nullptr) continue;
    for (const int earlier : dependencies_of(job, i)) skipped[earlier] = nullptr;
  }
  return skipped;
}

void run_steps(TaskRun& run, Configuration& configuration, v1::ConfigurationResult& result,
               const std::vector<const v1::StepResult*>& cached, const std::function<void()>& after_step) {
  const Progress progress = run.iteration_progress();
  std::size_t result_bytes = 0;
  Quarks quarks(run.task.job(), run.pool);
  for (int i = 0; i < run.task.job().step_size(); ++i) {
    const v1::Step& step = run.task.job().step(i);
    if (!cached.empty() && cached[i] != nullptr) {
      result_bytes += cached[i]->ByteSizeLong();
      *result.add_steps() = *cached[i];
      quarks.finish_step();
      configuration.finish_step(i);
      continue;
    }
    const Stopwatch watch;
    run.activity = step.name();
    run.check_in();
    configuration.begin_step(run.task.job(), i);
    v1::StepResult done;
    StepContext context{configuration, quarks, Observables(done), progress, run, done, i};
    try {
      dispatch(step, context);
      for (const v1::Observable& observable : done.observables()) result_bytes += observable.ByteSizeLong();
      require_room(result_bytes);
    } catch (const NumericalError& error) {
      const std::string where = run.task.has_file()
                                    ? run.task.file().name()
                                    : fmt::format("stream {}, configuration {}", result.stream(), result.index());
      result.mutable_failure()->set_message(fmt::format("{}, step \"{}\": {}", where, step.name(), error.what()));
      return;
    }
    quarks.finish_step();
    configuration.finish_step(i);
    done.set_name(step.name());
    done.set_seconds(watch.seconds());
    *result.add_steps() = std::move(done);
    if (after_step) after_step();
  }
}

}  // namespace quarry::worker
