#include "client/service/coordinator.h"

#include <grpcpp/channel.h>

#include <chrono>

#include "common/rpc/blob_transfer.h"
#include "quarry/v1/admin.grpc.pb.h"
#include "quarry/v1/jobs.grpc.pb.h"

namespace quarry::client {
namespace {

using namespace std::chrono_literals;
using Stub = v1::Jobs::Stub;
using AdminStub = v1::Admin::Stub;

/// This is short, so that a wrong address is noticed soon.
constexpr std::chrono::seconds kQueryTimeout = 8s;
/// The timeout of calls that wait for a disk or carry much data. A quick query always precedes them.
constexpr std::chrono::seconds kWorkTimeout = 120s;
/// The timeout of calls that read the coordinator's whole state.
constexpr std::chrono::seconds kStateTimeout = 1h;

template <class Service, class Request, class Response>
Response call(const Connection& connection,
              grpc::Status (Service::*method)(grpc::ClientContext*, const Request&, Response*), const Request& request,
              std::chrono::seconds timeout) {
  Service stub(connection.channel());
  Response response;
  check((stub.*method)(connection.context(timeout).get(), request, &response));
  return response;
}

template <class Request>
Request about(const std::string& id) {
  Request request;
  request.set_id(id);
  return request;
}

class HeldFile final : public formats::ByteSource {
 public:
  HeldFile(const Connection& connection, std::string blob)
      : connection_(connection), blob_(std::move(blob)), size_(blob_size(connection_, blob_).value_or(0)) {}

  [[nodiscard]] std::uint64_t size() const override { return size_; }

  void read(std::uint64_t offset, std::span<std::byte> bytes) override {
    read_blob_into(connection_, blob_, offset, bytes);
  }

 private:
  const Connection& connection_;
  std::string blob_;
  std::uint64_t size_;
};

}  // namespace

v1::JobStatus Coordinator::submit(const v1::SubmitJobRequest& request) const {
  return call(connection_, &Stub::SubmitJob, request, kWorkTimeout);
}

v1::JobStatus Coordinator::cancel(const std::string& id) const {
  return call(connection_, &Stub::CancelJob, about<v1::CancelJobRequest>(id), kWorkTimeout);
}

v1::JobStatus Coordinator::pause(const std::string& id) const {
  return call(connection_, &Stub::PauseJob, about<v1::JobRequest>(id), kWorkTimeout);
}

v1::JobStatus Coordinator::resume(const std::string& id) const {
  return call(connection_, &Stub::ResumeJob, about<v1::JobRequest>(id), kWorkTimeout);
}

v1::JobStatus Coordinator::retry(const std::string& id) const {
  return call(connection_, &Stub::RetryJob, about<v1::JobRequest>(id), kWorkTimeout);
}

v1::JobStatus Coordinator::remove(const std::string& id) const {
  return call(connection_, &Stub::DeleteJob, about<v1::JobRequest>(id), kWorkTimeout);
}

v1::JobStatus Coordinator::extend(const std::string& id, std::int64_t configurations) const {
  auto request = about<v1::ExtendJobRequest>(id);
  request.set_configurations(configurations);
  return call(connection_, &Stub::ExtendJob, request, kWorkTimeout);
}

v1::GetJobResponse Coordinator::job(const std::string& id) const {
  return call(connection_, &Stub::GetJob, about<v1::GetJobRequest>(id), kQueryTimeout);
}

std::vector<v1::JobStatus> Coordinator::jobs() const {
  std::vector<v1::JobStatus> jobs;
  v1::ListJobsRequest request;
  do {
    const v1::ListJobsResponse page = call(connection_, &Stub::ListJobs, request, kQueryTimeout);
    jobs.insert(jobs.end(), page.jobs().begin(), page.jobs().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return jobs;
}

v1::ListPoolsResponse Coordinator::pools() const {
  return call(connection_, &Stub::ListPools, v1::ListPoolsRequest(), kQueryTimeout);
}

void Coordinator::list_results(const std::string& id,
                               const std::function<void(const v1::ListResultsResponse&)>& receive) const {
  auto request = about<v1::ListResultsRequest>(id);
  do {
    const v1::ListResultsResponse page = call(connection_, &Stub::ListResults, request, kWorkTimeout);
    receive(page);
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
}

std::vector<v1::Ensemble> Coordinator::ensembles() const {
  std::vector<v1::Ensemble> all;
  v1::ListEnsemblesRequest request;
  do {
    const v1::ListEnsemblesResponse page = call(connection_, &Stub::ListEnsembles, request, kQueryTimeout);
    all.insert(all.end(), page.ensembles().begin(), page.ensembles().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return all;
}

v1::Ensemble Coordinator::ensemble(const std::string& id_or_name) const {
  v1::ListEnsemblesRequest request;
  request.set_only(id_or_name);
  return call(connection_, &Stub::ListEnsembles, request, kQueryTimeout).ensembles().at(0);
}

v1::ListCollectionResponse Coordinator::collection(const v1::ListCollectionRequest& request) const {
  return call(connection_, &Stub::ListCollection, request, kWorkTimeout);
}

std::unique_ptr<formats::ByteSource> Coordinator::open(const std::string& blob) const {
  return std::make_unique<HeldFile>(connection_, blob);
}

v1::Token Coordinator::create_token(const v1::Token& token) const {
  return call(connection_, &AdminStub::CreateToken, token, kQueryTimeout);
}

v1::Token Coordinator::revoke_token(const v1::Token& token) const {
  return call(connection_, &AdminStub::RevokeToken, token, kQueryTimeout);
}

v1::ListTokensResponse Coordinator::tokens() const {
  return call(connection_, &AdminStub::ListTokens, v1::ListTokensRequest(), kQueryTimeout);
}

v1::CollectGarbageResponse Coordinator::collect_garbage() const {
  return call(connection_, &AdminStub::CollectGarbage, v1::CollectGarbageRequest(), kStateTimeout);
}

v1::SnapshotResponse Coordinator::snapshot() const {
  return call(connection_, &AdminStub::Snapshot, v1::SnapshotRequest(), kStateTimeout);
}

void Coordinator::watch(const v1::WatchJobRequest& request, const std::stop_token& stop,
                        const std::function<void(const v1::WatchJobResponse&)>& receive) const {
  Stub stub(connection_.channel());
  const auto context = connection_.context();
  const std::stop_callback cancel(stop, [&] { context->TryCancel(); });
  const auto reader = stub.WatchJob(context.get(), request);
  for (v1::WatchJobResponse reply; reader->Read(&reply);) receive(reply);
  const grpc::Status status = reader->Finish();
  if (!stop.stop_requested()) check(status);
}

void Coordinator::await_connection(std::chrono::milliseconds limit) const {
  connection_.channel()->WaitForConnected(std::chrono::system_clock::now() + limit);
}

}  // namespace quarry::client
