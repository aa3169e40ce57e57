#include "server/scheduler/jobs/task_planner.h"

#include <fmt/format.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <set>
#include <utility>

#include "common/job/facts.h"
#include "server/scheduler/jobs/differences.h"
#include "server/store/require_blob.h"

namespace quarry::server {
namespace {

using StreamAndIndex = std::pair<std::uint32_t, std::uint64_t>;

bool are_equal(const google::protobuf::Message& a, const google::protobuf::Message& b) {
  return google::protobuf::util::MessageDifferencer::Equals(a, b);
}

/// The key that matches an input of the new definition with a task of the old. A file is identified by its bytes,
/// wherever it stands in the list, and an ensemble's configuration by its stream and index.
std::string match_key(const v1::Job& job, const Files& files, const Selected& selected) {
  const std::string blob = selected.file.empty() ? "" : files.at(selected.file);
  return job.input().has_ensemble() ? fmt::format("{} {} {}", selected.stream, selected.index, blob) : blob;
}

/// Names the change to the job file that has dropped a task's configuration.
std::string why_dropped(const TaskRecord& task, const Submission& next) {
  if (next.files.contains(task.file)) return fmt::format("the bytes of {:?}", task.file);
  if (!task.file.empty()) return fmt::format("input, which no longer has {:?}", task.file);
  return fmt::format("input, which no longer has configuration {} of stream {}", task.place, task.stream);
}

bool lacks_steps(const v1::ConfigurationResult& result, const v1::Job& job) {
  return std::ranges::any_of(job.step(), [&](const v1::Step& step) {
    return std::ranges::count(result.steps(), step.name(), &v1::StepResult::name) == 0;
  });
}

void for_each_result(Store& store, JobNumber job, const std::function<void(const v1::ConfigurationResult&)>& visit) {
  for (std::optional<std::int64_t> event;;) {
    const v1::ListResultsResponse page = store.results_from(job, event);
    std::ranges::for_each(page.configurations(), visit);
    if (page.next_page_token().empty()) return;
    event = std::stoll(page.next_page_token());
  }
}

void rename_task(Store& store, TaskRecord task, const Selected& selected) {
  if (task.state == TaskState::kLeased) task.state = TaskState::kQueued;
  task.place = selected.index;
  task.file = selected.file;
  if (selected.work && task.state != TaskState::kDone) task.work = *selected.work;
  store.save(task);
  store.move_task(task);
}

/// The earlier job without the steps that have given no result, since those may be changed or removed.
Submission without_unused_steps(Submission earlier, Store& store, JobNumber job) {
  std::set<std::string> used;
  for_each_result(store, job, [&](const v1::ConfigurationResult& result) {
    for (const v1::StepResult& step : result.steps()) used.insert(step.name());
  });
  auto& steps = *earlier.job.mutable_step();
  steps.erase(std::ranges::remove_if(steps, [&](const v1::Step& step) { return !used.contains(step.name()); }).begin(),
              steps.end());
  return earlier;
}

/// The start file may have been moved, but the chains' tasks refer to it by its earlier name.
void keep_name_of_start_file(Submission& next, const Submission& earlier) {
  auto file = next.files.extract(next.job.generate().start_file());
  file.key() = earlier.job.generate().start_file();
  next.job.mutable_generate()->set_start_file(file.key());
  next.files.insert(std::move(file));
}

}  // namespace

void TaskPlanner::add_tasks(JobNumber number, const Submission& submission) {
  const v1::Job& job = submission.job;
  if (job.has_generate()) {
    for (int stream = 0; stream < job.generate().streams(); ++stream) {
      store_.add_task(number, stream, job.generate().start_file());
    }
    return;
  }
  for (const Selected& selected : submission.selection) add_task(number, job, selected);
  store_.count_a_configuration_for_each_task(number);
  feeder_.feed_job(number);
}

void TaskPlanner::add_task(JobNumber number, const v1::Job& job, const Selected& selected) {
  if (selected.file.empty()) {
    store_.add_waiting_task(number, jobs_.with_id(job.input().ensemble()), selected.stream, selected.index);
    return;
  }
  const TaskId id = store_.add_task(number, selected.index, selected.file, selected.stream);
  if (!selected.work) return;
  TaskRecord task = store_.task(id).value();
  task.work = *selected.work;
  store_.save(task);
}

void TaskPlanner::retry_tasks(JobNumber number) {
  for (const TaskState state : {TaskState::kCancelled, TaskState::kLostWorkers, TaskState::kFailed}) {
    store_.move_tasks(number, state, TaskState::kQueued);
  }
  store_.forget_failed_tasks(number);
  feeder_.feed_job(number);
}

void TaskPlanner::grow(JobNumber number, Submission next) {
  const Submission earlier{store_.job(number), store_.files(number)};
  const v1::Generate& before = earlier.job.generate();
  next.job.set_name(earlier.job.name());
  for (auto& [name, blob] : next.files) {
    // An unchanged file of a collection keeps its blob name, which is part of its keys in the result cache.
    const auto known = earlier.files.find(name);
    if (known != earlier.files.end() && Collections::is_theirs(known->second) && blobs_.has(known->second)) {
      blob = known->second;
    }
  }
  if (next.job.generate().has_start_file() && before.has_start_file()) keep_name_of_start_file(next, earlier);
  const int streams = earlier.job.has_generate() ? before.streams() : 0;
  std::uint64_t updates = 0;
  for (int stream = 0; stream < streams; ++stream) {
    // A chain that was rolled back has results beyond its checkpoint.
    const TaskRecord chain = store_.chain_task(number, stream).value();
    updates = std::max(
        {updates, chain.checkpoint.update(), chain.delivered > 0 ? update_of(before, chain.delivered - 1) : 0});
  }
  const bool has_other_steps = !std::ranges::equal(next.job.step(), earlier.job.step(), are_equal);
  require_growth(next, has_other_steps ? without_unused_steps(earlier, store_, number) : earlier, updates);
  store_.define_job(number, next.job);
  jobs_.invalidate(number);

  const v1::Generate& after = next.job.generate();
  const bool is_retuned =
      !are_equal(after.hmc(), before.hmc()) || !std::ranges::equal(after.change(), before.change(), are_equal);
  // A running pool still has the old definition, so its task must start again.
  if (has_other_steps || is_retuned) store_.move_tasks(number, TaskState::kLeased, TaskState::kQueued);
  bool is_revised = has_other_steps || is_retuned;
  if (next.job.has_generate()) {
    for (int stream = streams; stream < after.streams(); ++stream) store_.add_task(number, stream, after.start_file());
    if (after.configurations() > before.configurations()) store_.requeue_finished_chains(number);
    is_revised |= after.streams() > streams;
  } else {
    is_revised |= match_inputs(number, next, earlier.files);
  }
  is_revised |= reopen_results(number, next, has_other_steps);
  if (is_revised) store_.revise(number);

  require_files(blobs_, next.files);
  if (next.files != earlier.files) store_.set_files(number, next.files);
}

bool TaskPlanner::match_inputs(JobNumber number, const Submission& next, const Files& earlier_files) {
  std::multimap<std::string, const Selected*> unmatched;
  for (const Selected& one : next.selection) unmatched.emplace(match_key(next.job, next.files, one), &one);
  std::map<std::uint64_t, std::uint64_t> moves;
  std::vector<std::string> lost;
  bool has_changed = false;
  for (const TaskRecord& task : store_.tasks_of(number)) {
    const std::string key = match_key(next.job, earlier_files, {task.stream, task.place, task.file});
    const auto match = unmatched.lower_bound(key);
    if (match == unmatched.end() || match->first != key) {
      const auto result = store_.result(number, task.stream, task.place);
      // A file that could not be read has given no measurement, so it may be dropped.
      if (result && (!result->steps().empty() || !result->has_failure())) lost.push_back(why_dropped(task, next));
      if (result) store_.delete_result(number, *result);
      store_.delete_task(task.id);
      has_changed = true;
      continue;
    }
    const Selected& selected = *match->second;
    unmatched.erase(match);
    if (selected.index == task.place && selected.file == task.file) continue;
    if (selected.index != task.place) moves[task.place] = selected.index;
    rename_task(store_, task, selected);
    has_changed = true;
  }
  if (!lost.empty()) refuse_differences(lost);
  store_.move_results(number, moves);

  std::set<const Selected*> added;
  for (const auto& [key, selected] : unmatched) added.insert(selected);
  for (const Selected* selected : added) add_task(number, next.job, *selected);
  store_.count_a_configuration_for_each_task(number);
  return has_changed || !added.empty();
}

bool TaskPlanner::reopen_results(JobNumber number, const Submission& next, bool has_other_steps) {
  if (!has_other_steps && !store_.status(number).has_failure()) return false;
  const bool generates = next.job.has_generate();
  std::map<StreamAndIndex, TaskRecord> tasks;
  for (TaskRecord& task : store_.tasks_of(number)) {
    if (!generates || task.source != 0) tasks[{task.stream, task.place}] = std::move(task);
  }
  std::map<StreamAndIndex, const Selected*> selection;
  for (const Selected& one : next.selection) selection[{one.stream, one.index}] = &one;

  bool has_changed = false;
  for_each_result(store_, number, [&](const v1::ConfigurationResult& result) {
    // A file that could not be read is tried again, since it may have been repaired or the machine was at fault.
    const bool may_gain =
        has_other_steps ? result.has_failure() || lacks_steps(result, next.job) : result.failure().bad_input();
    if (!may_gain || result.is_incomplete()) return;
    if (generates && result.blob().empty()) {
      if (result.has_failure()) return;
      refuse_differences({fmt::format(
          "step: configuration {} was not stored, so it can gain no step; a job with [input] ensemble can measure "
          "those that were",
          result.index())});
    }
    const StreamAndIndex place{result.stream(), result.index()};
    store_.make_incomplete(number, result);
    queue_completion(number, tasks.contains(place) ? std::optional(tasks[place]) : std::nullopt, result,
                     selection[place]);
    has_changed = true;
  });
  return has_changed;
}

void TaskPlanner::queue_completion(JobNumber number, std::optional<TaskRecord> task,
                                   const v1::ConfigurationResult& result, const Selected* selected) {
  if (!task) task = store_.task(store_.add_waiting_task(number, number, result.stream(), result.index()));
  TaskRecord record = task.value();
  if (selected == nullptr) {
    v1::ConfigurationResult base = result;
    base.clear_failure();
    // Only the first step stays, which is the chain's own report.
    if (base.steps_size() > 1) base.mutable_steps()->DeleteSubrange(1, base.steps_size() - 1);
    return feeder_.feed_task(record, result.blob(), base);
  }
  record.state = selected->file.empty() ? TaskState::kWaiting : TaskState::kQueued;
  record.work = selected->work.value_or(v1::FileTask());
  store_.save(record);
}

}  // namespace quarry::server
