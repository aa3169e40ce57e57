#include "server/store/store.h"

#include <fmt/format.h>

#include <ctime>

#include "common/job/facts.h"
#include "common/rpc/sha256.h"
#include "server/refusal.h"
#include "server/store/schema.h"

namespace quarry::server {
namespace {

Database::Rows only(Database::Rows rows) {
  if (!rows.next()) throw Refusal(Code::kDataLoss, "the coordinator's state lacks a row");
  return rows;
}

std::optional<std::int64_t> integer_if_any(Database::Rows rows) {
  if (!rows.next()) return std::nullopt;
  return rows.integer(0);
}

v1::Job job_in(const Database::Rows& row) {
  v1::Job job;
  row.parse(0, job);
  return job;
}

std::uint64_t total_updates(const v1::Job& job) {
  if (!job.has_generate()) return 0;
  return job.generate().streams() * update_of(job.generate(), job.generate().configurations() - 1);
}

}  // namespace

Store::Store(const std::filesystem::path& file) : database_(file, kMigrations, kFirstStateVersion) {}

JobNumber Store::add_heading(const std::string& request_id, const std::string& name, const std::string& owner) {
  std::string id = random_hex(3);
  while (job_with_id(id)) id += random_hex(1);
  database_.run("INSERT INTO jobs (id, request_id, name, submitted, owner) VALUES (?, ?, ?, ?, ?)", id, request_id,
                name, std::time(nullptr), owner);
  return database_.last_inserted();
}

JobNumber Store::add_job(const std::string& request_id, const v1::Job& job, const Files& files,
                         const std::string& owner) {
  const JobNumber number = add_heading(request_id, job.name(), owner);
  define_job(number, job);
  set_files(number, files);
  return number;
}

void Store::set_files(JobNumber number, const Files& files) {
  database_.run("DELETE FROM files WHERE job = ?", number);
  for (const auto& [name, blob] : files) database_.run("INSERT INTO files VALUES (?, ?, ?)", number, name, blob);
}

void Store::revise(JobNumber number) {
  // last_event is computed again, since the last result may have been deleted.
  database_.run(
      "UPDATE jobs SET revision = revision + 1, "
      "last_event = coalesce((SELECT max(event) FROM results WHERE job = ?1), 0) WHERE number = ?1",
      number);
}

void Store::count_a_configuration_for_each_task(JobNumber number) {
  database_.run("UPDATE jobs SET configurations_total = (SELECT count(*) FROM tasks WHERE job = ?1) WHERE number = ?1",
                number);
}

JobNumber Store::add_scan(const std::string& request_id, const std::string& name, const std::string& owner) {
  const JobNumber number = add_heading(request_id, name, owner);
  v1::Job job;
  job.set_name(name);
  database_.run("INSERT INTO definitions VALUES (?, ?, ?)", number, job, job);
  return number;
}

void Store::make_row(JobNumber number, JobNumber scan, const std::string& set) {
  database_.run("UPDATE jobs SET scan = ?, scan_set = ? WHERE number = ?", scan, set, number);
}

std::vector<JobNumber> Store::rows_of(JobNumber scan) {
  return database_.query("SELECT number FROM jobs WHERE scan = ? ORDER BY number", scan).all<JobNumber>();
}

std::string Store::set_of(JobNumber row) {
  return only(database_.query("SELECT scan_set FROM jobs WHERE number = ?", row)).text(0);
}

void Store::delete_job(JobNumber number) {
  for (const char* table : {"definitions", "files", "tasks", "results", "saved_files", "failures", "steps"}) {
    database_.run(fmt::format("DELETE FROM {} WHERE job = ?", table).c_str(), number);
  }
  database_.run("DELETE FROM jobs WHERE number = ?", number);
}

void Store::define_job(JobNumber number, const v1::Job& job) {
  v1::Job for_tasks = job;
  if (job.has_input()) for_tasks.mutable_input()->clear_files();
  database_.run("REPLACE INTO definitions VALUES (?, ?, ?)", number, for_tasks, job);
  database_.run("UPDATE jobs SET configurations_total = ?, updates_total = ? WHERE number = ?",
                total_configurations(job), total_updates(job), number);
}

std::optional<JobNumber> Store::job_with_id(const std::string& id) {
  return integer_if_any(database_.query("SELECT number FROM jobs WHERE id = ?", id));
}

std::optional<JobNumber> Store::job_with_request(const std::string& request_id) {
  return integer_if_any(database_.query("SELECT number FROM jobs WHERE request_id = ?", request_id));
}

std::vector<JobNumber> Store::jobs_named(const std::string& owner, const std::string& name) {
  return database_.query("SELECT number FROM jobs WHERE name = ? AND owner = ?", name, owner).all<JobNumber>();
}

std::vector<JobNumber> Store::jobs_before(JobNumber number, int most) {
  return database_.query("SELECT number FROM jobs WHERE number < ? ORDER BY number DESC LIMIT ?", number, most)
      .all<JobNumber>();
}

v1::Job Store::job(JobNumber number) {
  return job_in(only(database_.query("SELECT whole FROM definitions WHERE job = ?", number)));
}

v1::Job Store::job_for_tasks(JobNumber number) {
  return job_in(only(database_.query("SELECT for_tasks FROM definitions WHERE job = ?", number)));
}

Files Store::files(JobNumber number) {
  Files files;
  auto rows = database_.query("SELECT name, blob FROM files WHERE job = ?", number);
  while (rows.next()) files.emplace(rows.text(0), rows.text(1));
  return files;
}

std::string Store::blob_of_file(JobNumber number, const std::string& name) {
  return only(database_.query("SELECT blob FROM files WHERE job = ? AND name = ?", number, name)).text(0);
}

v1::JobStatus Store::status(JobNumber number) {
  const auto row = only(database_.query(
      "SELECT id, name, submitted, configurations_done, configurations_total, updates_done, updates_total, owner, "
      "coalesce((SELECT id FROM jobs WHERE number = one.scan), ''), last_event, revision FROM jobs AS one "
      "WHERE number = ?",
      number));
  v1::JobStatus status;
  status.set_id(row.text(0));
  status.set_name(row.text(1));
  status.set_submitted(row.integer(2));
  status.set_configurations_done(row.integer(3));
  status.set_configurations_total(row.integer(4));
  status.set_updates_done(row.integer(5));
  status.set_updates_total(row.integer(6));
  status.set_owner(row.text(7));
  status.set_scan(row.text(8));
  status.set_last_event(row.integer(9));
  status.set_revision(row.integer(10));
  auto failures = database_.query("SELECT failure FROM failures WHERE job = ? ORDER BY number LIMIT 1", number);
  if (failures.next()) failures.parse(0, *status.mutable_failure());
  status.set_state(state_of(number, status.has_failure()));
  return status;
}

v1::JobStatus::State Store::state_of(JobNumber job, bool has_failure) {
  const auto any_task = [&](TaskState state) {
    return database_.run("SELECT 1 FROM tasks WHERE state = ? AND job = ?", state, job);
  };
  if (any_task(TaskState::kLeased)) return v1::JobStatus::STATE_RUNNING;
  if (any_task(TaskState::kQueued) || any_task(TaskState::kWaiting)) {
    return is_paused(job) ? v1::JobStatus::STATE_PAUSED : v1::JobStatus::STATE_QUEUED;
  }
  if (any_task(TaskState::kCancelled)) return v1::JobStatus::STATE_CANCELLED;
  return has_failure ? v1::JobStatus::STATE_FAILED : v1::JobStatus::STATE_SUCCEEDED;
}

std::uint64_t Store::stored_configurations(JobNumber number) {
  return only(database_.query("SELECT stored FROM jobs WHERE number = ?", number)).integer(0);
}

bool Store::is_paused(JobNumber number) {
  return database_.run("SELECT 1 FROM jobs WHERE number = ? AND paused", number);
}

void Store::set_paused(JobNumber number, bool paused) {
  database_.run("UPDATE jobs SET paused = ? WHERE number = ?", paused, number);
}

void Store::forget_failed_tasks(JobNumber number) {
  // The table does not tell a task's failure from a result's, so all are deleted and those of results added again.
  if (!database_.run("SELECT 1 FROM failures WHERE job = ?", number)) return;
  database_.run("DELETE FROM failures WHERE job = ?", number);
  auto rows = database_.query("SELECT result FROM results WHERE job = ? ORDER BY event", number);
  for (v1::ConfigurationResult result; rows.next();) {
    rows.parse(0, result);
    if (result.has_failure()) add_failure(number, result.failure(), false);
  }
}

void Store::add_updates(JobNumber number, std::int64_t updates) {
  database_.run("UPDATE jobs SET updates_done = updates_done + ? WHERE number = ?", updates, number);
}

void Store::add_failure(JobNumber number, const v1::Failure& failure, bool by_lost_workers) {
  database_.run("INSERT INTO failures (job, by_lost_workers, failure) VALUES (?, ?, ?)", number, by_lost_workers,
                failure);
}

}  // namespace quarry::server
