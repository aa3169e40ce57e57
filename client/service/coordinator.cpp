#include "client/service/coordinator.h"

#include <grpcpp/channel.h>

#include <chrono>

#include "quarry/v1/jobs.grpc.pb.h"

namespace quarry::client {
namespace {

using namespace std::chrono_literals;
using Stub = v1::Jobs::Stub;

/// Short, so that an address where nothing answers is found out soon.
constexpr std::chrono::seconds kQueryTimeout = 8s;
/// For calls that wait for a disk, or carry much. Each follows a query.
constexpr std::chrono::seconds kWorkTimeout = 120s;

template <class Request, class Response>
Response call(const Connection& connection,
              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*), const Request& request,
              std::chrono::seconds timeout) {
  Stub stub(connection.channel());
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

}  // namespace

v1::JobStatus Coordinator::submit(const v1::SubmitJobRequest& request) const {
  return call(connection_, &Stub::SubmitJob, request, kWorkTimeout);
}

v1::JobStatus Coordinator::cancel(const std::string& id) const {
  return call(connection_, &Stub::CancelJob, about<v1::CancelJobRequest>(id), kWorkTimeout);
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
                               const std::function<void(const v1::ConfigurationResult&)>& receive) const {
  auto request = about<v1::ListResultsRequest>(id);
  do {
    const v1::ListResultsResponse page = call(connection_, &Stub::ListResults, request, kWorkTimeout);
    for (const v1::ConfigurationResult& configuration : page.configurations()) receive(configuration);
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
}

void Coordinator::watch(const std::string& id, std::uint64_t after, const std::stop_token& stop,
                        const std::function<void(const v1::WatchJobResponse&)>& receive) const {
  auto request = about<v1::WatchJobRequest>(id);
  request.set_after(after);
  Stub stub(connection_.channel());
  const std::unique_ptr<grpc::ClientContext> context = connection_.context();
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
