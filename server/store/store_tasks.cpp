#include "common/job/facts.h"
#include "server/store/store.h"

namespace quarry::server {

TaskId Store::add_task(JobNumber job, std::uint64_t place, const std::string& file, std::uint32_t stream) {
  database_.run("INSERT INTO tasks (job, place, file, stream) VALUES (?, ?, ?, ?)", job, place, file, stream);
  return database_.last_inserted();
}

TaskId Store::add_waiting_task(JobNumber job, JobNumber source, std::uint32_t stream, std::uint64_t index) {
  database_.run("INSERT INTO tasks (job, place, file, state, source, stream) VALUES (?, ?, '', ?, ?, ?)", job, index,
                TaskState::kWaiting, source, stream);
  return database_.last_inserted();
}

std::optional<TaskRecord> Store::task(TaskId id) {
  auto rows = database_.query(
      "SELECT job, place, file, state, attempt, pool, pool_is_local, losses, last_words, committed_attempt, "
      "committed_sequence, checkpoint, spare, delivered, source, stream, work FROM tasks WHERE id = ?",
      id);
  if (!rows.next()) return std::nullopt;
  TaskRecord task;
  task.id = id;
  task.job = rows.integer(0);
  task.place = rows.integer(1);
  task.file = rows.text(2);
  task.state = static_cast<TaskState>(rows.integer(3));
  task.attempt = rows.integer(4);
  task.pool = rows.text(5);
  task.pool_is_local = rows.integer(6) != 0;
  task.losses = static_cast<int>(rows.integer(7));
  task.loss_reasons = rows.text(8);
  task.committed_attempt = rows.integer(9);
  task.committed_sequence = rows.integer(10);
  rows.parse(11, task.checkpoint);
  rows.parse(12, task.spare);
  task.delivered = rows.integer(13);
  task.source = rows.integer(14);
  task.stream = rows.integer(15);
  rows.parse(16, task.work);
  return task;
}

std::optional<TaskRecord> Store::chain_task(JobNumber job, std::uint32_t stream) {
  const auto ids =
      database_.query("SELECT id FROM tasks WHERE job = ? AND source = 0 AND place = ?", job, stream).all<TaskId>();
  return ids.empty() ? std::nullopt : task(ids.front());
}

std::string Store::identity_of(JobNumber source, const v1::ConfigurationResult& result) {
  return chain_identity(chain_task(source, result.stream()).value().checkpoint.key(), result.update());
}

std::vector<TaskRecord> Store::tasks_of(JobNumber job) {
  std::vector<TaskRecord> tasks;
  auto rows = database_.query("SELECT id FROM tasks WHERE job = ? ORDER BY source, place", job);
  while (rows.next()) tasks.push_back(task(rows.integer(0)).value());
  return tasks;
}

std::vector<TaskId> Store::tasks_in(JobNumber job, TaskState state, int most) {
  return database_.query("SELECT id FROM tasks WHERE state = ? AND job = ? ORDER BY id LIMIT ?", state, job, most)
      .all<TaskId>();
}

bool Store::has_queued_task(JobNumber job) { return !tasks_in(job, TaskState::kQueued, 1).empty(); }

std::vector<TaskId> Store::tasks_waiting_for(JobNumber source, std::uint32_t stream, std::uint64_t index) {
  return database_
      .query(
          "SELECT id FROM tasks INDEXED BY tasks_by_source "
          "WHERE source != 0 AND source = ? AND stream = ? AND place = ? AND state = ?",
          source, stream, index, TaskState::kWaiting)
      .all<TaskId>();
}

std::optional<JobNumber> Store::job_waiting_for(JobNumber source) {
  const auto jobs = database_
                        .query("SELECT job FROM tasks WHERE source != 0 AND source = ? AND state = ? LIMIT 1", source,
                               TaskState::kWaiting)
                        .all<JobNumber>();
  return jobs.empty() ? std::nullopt : std::optional(jobs.front());
}

std::vector<JobNumber> Store::jobs_with_queued_tasks() {
  return database_.query("SELECT DISTINCT job FROM tasks WHERE state = ?", TaskState::kQueued).all<JobNumber>();
}

std::map<TaskState, std::int64_t> Store::count_tasks() {
  std::map<TaskState, std::int64_t> counts;
  auto rows = database_.query("SELECT state, count(*) FROM tasks GROUP BY state");
  while (rows.next()) counts[static_cast<TaskState>(rows.integer(0))] = rows.integer(1);
  return counts;
}

std::vector<TaskRecord> Store::leased_tasks() {
  std::vector<TaskRecord> tasks;
  auto rows = database_.query("SELECT id FROM tasks WHERE state = ?", TaskState::kLeased);
  while (rows.next()) tasks.push_back(task(rows.integer(0)).value());
  return tasks;
}

void Store::save(const TaskRecord& task) {
  database_.run(
      "UPDATE tasks SET state = ?, attempt = ?, pool = ?, pool_is_local = ?, losses = ?, last_words = ?, "
      "committed_attempt = ?, committed_sequence = ?, checkpoint = ?, checkpoint_blob = ?, spare = ?, "
      "spare_blob = ?, delivered = ?, work = ?, work_blob = ? WHERE id = ?",
      task.state, task.attempt, task.pool, task.pool_is_local, task.losses, task.loss_reasons, task.committed_attempt,
      task.committed_sequence, task.checkpoint, task.checkpoint.blob(), task.spare, task.spare.blob(), task.delivered,
      task.work, task.work.blob(), task.id);
}

void Store::move_task(const TaskRecord& task) {
  database_.run("UPDATE tasks SET place = ?, file = ? WHERE id = ?", task.place, task.file, task.id);
}

void Store::delete_task(TaskId id) { database_.run("DELETE FROM tasks WHERE id = ?", id); }

void Store::move_tasks(JobNumber job, TaskState from, TaskState to) {
  database_.run(
      "UPDATE tasks SET state = iif(?1 = ?2 AND source != 0 AND work_blob = '', ?3, ?1), losses = 0, last_words = '' "
      "WHERE state = ?4 AND job = ?5",
      to, TaskState::kQueued, TaskState::kWaiting, from, job);
}

void Store::requeue_finished_chains(JobNumber job) {
  database_.run("UPDATE tasks SET state = ? WHERE state = ? AND job = ? AND source = 0", TaskState::kQueued,
                TaskState::kDone, job);
}

}  // namespace quarry::server
