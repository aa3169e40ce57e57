// Submits a job to a coordinator, with its files.
#pragma once

#include <stop_token>

#include "client/service/load_job.h"
#include "client/service/transfer.h"
#include "common/rpc/file_digests.h"

namespace quarry::client {

/// Builds the request, except for its id. It reads each local file of the job to its end, unless `digests` knows the
/// file, and throws BadFile if one is damaged.
v1::SubmitJobRequest checked_request(const LoadedJob& loaded, const std::stop_token& stop, FileDigests digests = {});

/// Lets a coordinator on this file system read the job's files where they are.
void link_files(const v1::SubmitJobRequest& request, const LoadedJob& loaded, const std::filesystem::path& blob_folder);

/// Uploads only the files that the coordinator lacks, or has damaged.
v1::JobStatus submit(const Transfer& transfer, const v1::SubmitJobRequest& request, const LoadedJob& loaded);

}  // namespace quarry::client
