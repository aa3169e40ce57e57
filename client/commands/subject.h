// What a command works on: the coordinator, the job file or the results that its options name.
#pragma once

#include "client/commands/options.h"
#include "client/service/load_job.h"

namespace quarry::client {

/// Throws NoServer unless the options name a server and a token.
Coordinator coordinator_of(const Options& options, const std::stop_token& stop = {});
/// The coordinator, if there is one, is asked only for an ensemble or a collection.
LoadedJob load_job_as_asked(const Options& options);

/// The results so far of the folder or the job that the options name, without those to drop.
Study study_as_asked(const Options& options);

}  // namespace quarry::client
