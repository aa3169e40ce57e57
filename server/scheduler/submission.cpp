#include "server/scheduler/submission.h"

#include <fmt/format.h>
#include <google/protobuf/util/message_differencer.h>

#include <set>

#include "proto/job/admission.h"
#include "proto/job/bad_input.h"
#include "proto/job/conventions.h"
#include "proto/job/facts.h"
#include "proto/job/group.h"
#include "proto/job/provenance.h"
#include "proto/job/scan.h"
#include "server/refusal.h"

namespace quarry::server {
namespace {

using google::protobuf::Message;
using google::protobuf::util::MessageDifferencer;

constexpr std::size_t kLongestRequestId = 200;
constexpr std::size_t kMostDifferencesShown = 10;

/// Collects differences as the keys of a job file, such as "generate.beta" or "step.2.max_r".
class DifferentKeys : public MessageDifferencer::Reporter {
 public:
  using Path = std::vector<MessageDifferencer::SpecificField>;

  void ReportAdded(const Message& /*a*/, const Message& /*b*/, const Path& path) override { add(path); }
  void ReportDeleted(const Message& /*a*/, const Message& /*b*/, const Path& path) override { add(path); }
  void ReportModified(const Message& /*a*/, const Message& /*b*/, const Path& path) override {
    if (path.back().field->message_type() == nullptr) add(path);
  }

  std::set<std::string> keys;

 private:
  void add(const Path& path) {
    std::vector<std::string> parts;
    for (const auto& step : path) {
      if (const auto* kind = step.field->containing_oneof()) {
        if (&step == &path.back()) parts.push_back(kind->name());
        continue;
      }
      parts.push_back(step.field->name());
      if (step.field->is_repeated() && step.field->message_type() != nullptr) {
        parts.push_back(std::to_string(std::max(step.index, step.new_index)));
      }
    }
    keys.insert(fmt::to_string(fmt::join(parts, ".")));
  }
};

std::vector<std::string> differences(const v1::Job& job, const Files& files, const Submission& earlier) {
  DifferentKeys reporter;
  MessageDifferencer differencer;
  differencer.ReportDifferencesTo(&reporter);
  // A single configuration may leave it unset.
  if (job.has_generate() && job.generate().thermalize() == earlier.job.generate().thermalize()) {
    differencer.IgnoreField(v1::Generate::descriptor()->FindFieldByNumber(v1::Generate::kThermalizeFieldNumber));
  }
  differencer.Compare(earlier.job, job);
  std::vector<std::string> found(reporter.keys.begin(), reporter.keys.end());
  for (const auto& [name, blob] : files) {
    const auto before = earlier.files.find(name);
    if (before != earlier.files.end() && before->second != blob)
      found.push_back(fmt::format("the bytes of {:?}", name));
  }
  return found;
}

Submission validated_job(v1::Job job, const v1::SubmitJobRequest& request,
                         const std::function<void(v1::Job&)>& resolve) {
  if (job.input().has_ensemble()) resolve(job);
  if (!job.has_generate() && !job.input().files().empty() && request.headers().contains(job.input().files(0))) {
    const auto& provenance = request.headers().at(job.input().files(0)).provenance();
    job.mutable_input()->set_group(canonical_group(job.input().group(), "input.group"));
    follow_chain(job, couplings_in({provenance.begin(), provenance.end()}));
  }
  Submission submission{admitted(job), {}};
  for (const std::string& name : files_read_by(submission.job)) {
    const auto found = request.files().find(name);
    if (found == request.files().end()) {
      throw Refusal(Code::kFailedPrecondition, fmt::format("the request names no blob for the file {:?}", name));
    }
    submission.files.emplace(name, found->second);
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

bool extends(const Submission& next, const Submission& earlier, bool may_grow) {
  const std::int64_t before = earlier.job.generate().configurations();
  const bool grows = may_grow && next.job.generate().configurations() > before;
  v1::Job job = next.job;
  if (grows) job.mutable_generate()->set_configurations(before);

  std::vector<std::string> found = differences(job, next.files, earlier);
  if (found.empty()) return grows;
  if (found.size() > kMostDifferencesShown) {
    found.resize(kMostDifferencesShown);
    found.emplace_back("and more");
  }
  throw Refusal(Code::kAlreadyExists,
                fmt::format("the job differs from the one submitted before in {}", fmt::join(found, ", ")));
}

}  // namespace quarry::server
