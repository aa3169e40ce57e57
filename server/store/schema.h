// The coordinator's tables. Users hold state of every released version, so a change is a new migration at the end.
#pragma once

#include <array>

namespace quarry::server {

/// The first migration makes the tables of this version, and each of the others leads to the next.
inline constexpr int kFirstStateVersion = 2;

inline constexpr std::array kMigrations{R"(
  CREATE TABLE jobs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    request_id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    submitted INTEGER NOT NULL,
    configurations_done INTEGER NOT NULL DEFAULT 0,
    configurations_total INTEGER NOT NULL DEFAULT 0,
    updates_done INTEGER NOT NULL DEFAULT 0,
    updates_total INTEGER NOT NULL DEFAULT 0,
    owner TEXT NOT NULL DEFAULT 'admin',
    paused INTEGER NOT NULL DEFAULT 0,
    stored INTEGER NOT NULL DEFAULT 0,  -- the results with a blob
    scan INTEGER NOT NULL DEFAULT 0,    -- the scan of which it is a row; rows are ordered by number
    scan_set TEXT NOT NULL DEFAULT ''
  ) STRICT;
  CREATE INDEX jobs_by_name ON jobs (name);
  CREATE INDEX jobs_by_scan ON jobs (scan);

  -- Apart from jobs, whose rows every commit rewrites.
  CREATE TABLE definitions (
    job INTEGER PRIMARY KEY,
    for_tasks BLOB NOT NULL,  -- Job, without input.files
    whole BLOB NOT NULL       -- Job
  ) STRICT;

  CREATE TABLE files (
    job INTEGER NOT NULL,
    name TEXT NOT NULL,
    blob TEXT NOT NULL,
    PRIMARY KEY (job, name)
  ) STRICT;
  CREATE INDEX files_by_blob ON files (blob);

  CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job INTEGER NOT NULL,
    place INTEGER NOT NULL,
    file TEXT NOT NULL,
    state INTEGER NOT NULL DEFAULT 0,
    attempt INTEGER NOT NULL DEFAULT 0,
    pool TEXT NOT NULL DEFAULT '',
    pool_is_local INTEGER NOT NULL DEFAULT 0,
    losses INTEGER NOT NULL DEFAULT 0,
    last_words TEXT NOT NULL DEFAULT '',
    committed_attempt INTEGER NOT NULL DEFAULT 0,
    committed_sequence INTEGER NOT NULL DEFAULT 0,
    checkpoint BLOB NOT NULL DEFAULT x'',  -- Checkpoint
    checkpoint_blob TEXT NOT NULL DEFAULT '',
    source INTEGER NOT NULL DEFAULT 0,
    stream INTEGER NOT NULL DEFAULT 0,
    work BLOB NOT NULL DEFAULT x'',  -- FileTask
    work_blob TEXT NOT NULL DEFAULT '',
    spare BLOB NOT NULL DEFAULT x'',  -- Checkpoint
    spare_blob TEXT NOT NULL DEFAULT '',
    delivered INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX tasks_by_state ON tasks (state, job);
  CREATE INDEX tasks_by_blob ON tasks (checkpoint_blob);
  CREATE INDEX tasks_by_place ON tasks (job, source, place);
  CREATE INDEX tasks_by_source ON tasks (source, stream, place) WHERE source != 0;
  CREATE INDEX tasks_by_work ON tasks (work_blob) WHERE work_blob != '';
  CREATE INDEX tasks_by_spare ON tasks (spare_blob) WHERE spare_blob != '';

  CREATE TABLE results (
    job INTEGER NOT NULL,
    event INTEGER NOT NULL,
    stream INTEGER NOT NULL,
    configuration INTEGER NOT NULL,
    blob TEXT NOT NULL,
    result BLOB NOT NULL,  -- ConfigurationResult
    PRIMARY KEY (job, event),
    UNIQUE (job, stream, configuration)
  ) STRICT;
  CREATE INDEX results_by_blob ON results (blob);

  -- The blobs of the files that steps saved.
  CREATE TABLE saved_files (
    job INTEGER NOT NULL,
    blob TEXT NOT NULL,
    PRIMARY KEY (blob, job)
  ) STRICT;
  CREATE INDEX saved_files_by_job ON saved_files (job);

  CREATE TABLE failures (
    number INTEGER PRIMARY KEY,
    job INTEGER NOT NULL,
    by_lost_workers INTEGER NOT NULL,
    failure BLOB NOT NULL  -- Failure
  ) STRICT;
  CREATE INDEX failures_by_job ON failures (job);

  -- The result cache. An entry lasts as long as a job that computed or used it.
  CREATE TABLE steps (
    key TEXT NOT NULL,
    job INTEGER NOT NULL,
    digest TEXT NOT NULL,
    result BLOB NOT NULL,  -- StepResult
    PRIMARY KEY (key, job)
  ) STRICT;
  CREATE INDEX steps_by_job ON steps (job);

  CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    role INTEGER NOT NULL,
    created INTEGER NOT NULL,
    digest TEXT NOT NULL UNIQUE
  ) STRICT
)",
                                        R"(
  -- A ConfigurationResult with only its fingerprint and provenance.
  ALTER TABLE steps ADD origin BLOB NOT NULL DEFAULT x'';

  -- Events outnumber configurations_done once a result has gained steps.
  ALTER TABLE jobs ADD last_event INTEGER NOT NULL DEFAULT 0;
  UPDATE jobs SET last_event = configurations_done;
  ALTER TABLE jobs ADD revision INTEGER NOT NULL DEFAULT 0
)"};

}  // namespace quarry::server
