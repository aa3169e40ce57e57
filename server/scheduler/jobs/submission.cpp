#include "server/scheduler/jobs/submission.h"

#include <fmt/format.h>

#include <charconv>
#include <set>

#include "common/job/admission.h"
#include "common/job/bad_input.h"
#include "common/job/conventions.h"
#include "common/job/defaults.h"
#include "common/job/ensemble.h"
#include "common/job/facts.h"
#include "common/job/group.h"
#include "common/job/provenance.h"
#include "common/job/scan.h"
#include "server/refusal.h"

namespace quarry::server {
namespace {

constexpr std::size_t kLongestRequestId = 200;

const std::string& blob_of(const std::string& file, const v1::SubmitJobRequest& request) {
  const auto found = request.files().find(file);
  if (found != request.files().end()) return found->second;
  throw Refusal(Code::kFailedPrecondition, fmt::format("the request names no blob for the file {:?}", file));
}

std::string identity_in_folder(const v1::ConfigurationResult& configuration) {
  const auto found = configuration.provenance().find("key");
  // The folders that the first release wrote do not hold a chain's key.
  if (found == configuration.provenance().end()) return configuration.digest();
  const std::string& text = found->second;
  std::uint64_t key = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), key, 16);
  if (read.ec != std::errc() || read.ptr != text.data() + text.size()) {
    throw BadInput(fmt::format("input.ensemble holds the chain key {:?}, which is not 16 hex digits", text));
  }
  return chain_identity(key, configuration.update());
}

void select_from_folder(Submission& submission, const v1::Ensemble& folder, const v1::SubmitJobRequest& request) {
  std::set<std::pair<std::uint32_t, std::uint64_t>> seen;
  for (const v1::ConfigurationResult& configuration : folder.configurations()) {
    if (!is_selected(submission.job.input(), configuration.stream(), configuration.index())) continue;
    if (!seen.emplace(configuration.stream(), configuration.index()).second) continue;
    v1::FileTask work;
    work.set_index(configuration.index());
    work.set_name(configuration.blob());
    work.set_blob(submission.files[work.name()] = blob_of(work.name(), request));
    work.set_identity(identity_in_folder(configuration));
    *work.mutable_base() = configuration;
    work.mutable_base()->clear_blob();
    work.mutable_base()->clear_steps();
    submission.selection.push_back({configuration.stream(), configuration.index(), work.name(), work});
  }
  if (seen.empty()) throw BadInput("input.ensemble holds none of the configurations that the job selects");
}

void select(Submission& submission) {
  const v1::Input& input = submission.job.input();
  for (const std::uint64_t index : selected_files(input)) {
    if (!input.has_ensemble()) submission.selection.push_back({0, index, input.files(static_cast<int>(index))});
    for (const std::uint32_t stream : input.streams()) submission.selection.push_back({stream, index});
  }
}

Submission validated_job(v1::Job job, const v1::SubmitJobRequest& request,
                         const std::function<void(v1::Job&)>& resolve) {
  const auto folder = request.folders().find(job.input().ensemble());
  const bool has_folder = job.input().has_ensemble() && folder != request.folders().end();
  if (has_folder) {
    v1::Job source;
    *source.mutable_generate() = folder->second.generate();
    resolve_ensemble(job, folder->first, with_defaults(source).generate());
  } else if (job.input().has_ensemble()) {
    resolve(job);
  }
  Submission submission{admitted(job), {}};
  for (const std::string& name : files_read_by(submission.job)) submission.files.emplace(name, blob_of(name, request));
  if (has_folder) {
    select_from_folder(submission, folder->second, request);
  } else if (submission.job.has_input()) {
    select(submission);
  }
  return submission;
}

std::vector<Submission> validated_rows(const v1::SubmitJobRequest& request,
                                       const std::function<void(v1::Job&)>& resolve) {
  check_scan(request.job(), request.scan_size());
  std::vector<Submission> rows;
  for (const v1::ScanRow& row : request.scan()) {
    try {
      check_set(row.set());
      v1::Job job = row.job();
      if (!job.has_name()) job.set_name(row_name(request.job().name(), rows.size()));
      rows.push_back(validated_job(std::move(job), request, resolve));
      rows.back().set = row.set();
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("row {} of the scan: {}", rows.size(), error.what()));
    }
  }
  return rows;
}

}  // namespace

std::vector<Submission> validated(const v1::SubmitJobRequest& request, const std::function<void(v1::Job&)>& resolve) {
  if (request.request_id().empty() || request.request_id().size() > kLongestRequestId) {
    throw Refusal(Code::kInvalidArgument, fmt::format("a request id has 1 to {} bytes", kLongestRequestId));
  }
  try {
    if (request.scan().empty()) return {validated_job(request.job(), request, resolve)};
    return validated_rows(request, resolve);
  } catch (const BadInput& error) {
    throw Refusal(Code::kInvalidArgument, error.what());
  }
}

}  // namespace quarry::server
