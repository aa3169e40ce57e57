#include "client/service/submission.h"

#include <fmt/core.h>
#include <grpcpp/support/status_code_enum.h>

#include <algorithm>
#include <future>
#include <map>
#include <set>

#include "client/output/text.h"
#include "client/system/interrupt.h"
#include "kernels/formats/file_source.h"
#include "kernels/formats/gauge_reader.h"
#include "kernels/formats/photon_reader.h"
#include "proto/job/admission.h"
#include "proto/job/bad_input.h"
#include "proto/job/facts.h"
#include "proto/rpc/blob_transfer.h"
#include "proto/rpc/sha256.h"

namespace quarry::client {
namespace {

/// Less than this passes before anyone wonders.
constexpr std::uint64_t kBytesWorthMention = 256 << 20;

void mention(std::string_view doing, const std::set<std::string>& names, const LoadedJob& loaded) {
  std::uint64_t bytes = 0;
  for (const std::string& name : names) bytes += formats::FileSource(loaded.files.at(name)).size();
  if (bytes >= kBytesWorthMention)
    tell(fmt::format("{} {}, {}", doing, counted(names.size(), "file"), bytes_text(bytes)));
}

std::string blob_name(const std::filesystem::path& path, const std::stop_token& stop) {
  Sha256 hash;
  for_each_chunk(path, 0, stop, [&](std::span<const std::byte> bytes) { hash.add(bytes); });
  return hash.finish();
}

/// Returns whether the boundaries are open. A header's means need a worker, which then checks the links' group too.
bool read_links(const std::filesystem::path& path, const std::string& name, const v1::Job& job,
                const std::stop_token& stop) {
  formats::FileSource source(path);
  formats::GaugeReader reader(source, name, {group_of(job), extents_of(job)});
  reader.read_all([&](std::span<const double> /*links*/) { throw_if_stopped(stop); });
  if (!reader.states_means()) reader.verify_group();
  return reader.is_open();
}

void check_boundaries(const v1::Job& job, const std::map<std::string, bool>& is_open) {
  std::map<bool, std::string> examples;
  for (const std::string& name : files_read_by(job)) {
    if (is_open.contains(name)) examples.emplace(is_open.at(name), name);
  }
  if (examples.contains(true)) require_open_boundaries_known(job, examples[true]);
  if (examples.size() < 2) return;
  throw BadInput(fmt::format("a job's files must share their boundaries, but {} is open in time, and {} is periodic",
                             examples[true], examples[false]));
}

void upload_missing(const Transfer& transfer, const v1::SubmitJobRequest& request, const LoadedJob& loaded) {
  std::set<std::string> blobs;
  std::set<std::string> missing;
  for (const auto& [name, blob] : request.files()) {
    if (loaded.files.contains(name) && blobs.insert(blob).second && !blob_size(transfer.coordinator.connection(), blob))
      missing.insert(name);
  }
  mention("sending", missing, loaded);
  for (const std::string& name : missing) transfer.upload(loaded.files.at(name), request.files().at(name));
}

}  // namespace

v1::SubmitJobRequest checked_request(const LoadedJob& loaded, const std::stop_token& stop) {
  v1::SubmitJobRequest request;
  *request.mutable_job() = loaded.job;
  request.mutable_scan()->Add(loaded.scan.begin(), loaded.scan.end());
  const std::vector<v1::Job> jobs = loaded.jobs();
  std::set<std::string> names;
  std::map<std::string, const v1::Job*> readers;
  for (const v1::Job& job : jobs) {
    for (const std::string& name : files_read_by(job)) {
      names.insert(name);
      readers.emplace(name, &job);
    }
  }
  for (const auto& [name, blob] : loaded.blobs) {
    if (names.erase(name) > 0) (*request.mutable_files())[name] = blob;
  }
  mention("checking", names, loaded);
  std::map<std::string, bool> is_open;
  for (const std::string& name : names) {
    // The two passes run side by side, so the disk is read once.
    const std::filesystem::path& path = loaded.files.at(name);
    std::future<std::string> blob = std::async(std::launch::async, blob_name, path, stop);
    const v1::Job& job = *readers.at(name);
    if (step_files(job).contains(name)) {
      formats::FileSource source(path);
      formats::PhotonReader(source, name, extents_of(job)).check_all();
    } else {
      is_open[name] = read_links(path, name, job, stop);
    }
    (*request.mutable_files())[name] = blob.get();
  }
  for (const v1::Job& job : jobs) check_boundaries(job, is_open);
  return request;
}

v1::JobStatus submit(const Transfer& transfer, const v1::SubmitJobRequest& request, const LoadedJob& loaded) {
  v1::JobStatus status;
  transfer.patiently([&] {
    // Asking first spares the uploads for a job that is refused.
    try {
      status = transfer.coordinator.submit(request);
    } catch (const RpcError& error) {
      if (error.code() != grpc::StatusCode::FAILED_PRECONDITION) throw;
      upload_missing(transfer, request, loaded);
      status = transfer.coordinator.submit(request);
    }
  });
  return status;
}

}  // namespace quarry::client
