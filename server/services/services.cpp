#include "server/services/services.h"

#include <spdlog/spdlog.h>

#include "proto/rpc/transport.h"
#include "quarry/v1/blobs.grpc.pb.h"
#include "quarry/v1/jobs.grpc.pb.h"
#include "quarry/v1/tasks.grpc.pb.h"
#include "server/refusal.h"
#include "server/text.h"

namespace quarry::server {
namespace {

using grpc::ServerContext;
using grpc::Status;

// A status travels in a header of at most 8 KiB, with three characters for each byte beyond ASCII.
constexpr std::size_t kLongestMessage = 2000;

Status status_of(grpc::StatusCode code, std::string_view message) {
  return {code, valid_utf8(message.substr(0, kLongestMessage))};
}

Abandoned hang_up_of(const ServerContext* context) {
  return [context] { return context->IsCancelled(); };
}

template <class Generated>
class Guarded : public Generated::Service {
 public:
  explicit Guarded(const Backend& backend) : backend_(backend) {}

 protected:
  [[nodiscard]] Coordinator& coordinator() const { return backend_.coordinator; }
  [[nodiscard]] BlobStore& blobs() const { return backend_.blobs; }

  Status serve(const ServerContext* context, const std::function<void()>& call) const {
    try {
      const auto found = context->client_metadata().find("authorization");
      if (found == context->client_metadata().end() ||
          !backend_.token.admits({found->second.data(), found->second.size()})) {
        throw Refusal(Code::kUnauthenticated, "the coordinator does not accept this token");
      }
      call();
      return Status::OK;
    } catch (const Refusal& refusal) {
      return status_of(static_cast<grpc::StatusCode>(refusal.code()), refusal.what());
    } catch (const std::exception& error) {
      spdlog::error("a call failed: {}", error.what());
      return status_of(grpc::INTERNAL, error.what());
    }
  }

 private:
  Backend backend_;
};

class JobsService final : public Guarded<v1::Jobs> {
 public:
  using Guarded::Guarded;

  Status SubmitJob(ServerContext* context, const v1::SubmitJobRequest* request, v1::JobStatus* reply) override {
    return serve(context, [&] { *reply = coordinator().submit(*request); });
  }
  Status GetJob(ServerContext* context, const v1::GetJobRequest* request, v1::GetJobResponse* reply) override {
    return serve(context, [&] { *reply = coordinator().get_job(request->id()); });
  }
  Status ListJobs(ServerContext* context, const v1::ListJobsRequest* request, v1::ListJobsResponse* reply) override {
    return serve(context, [&] { *reply = coordinator().list_jobs(request->page_token()); });
  }
  Status WatchJob(ServerContext* context, const v1::WatchJobRequest* request,
                  grpc::ServerWriter<v1::WatchJobResponse>* writer) override {
    const auto send = [&](const v1::WatchJobResponse& reply) { return writer->Write(reply); };
    return serve(context, [&] { coordinator().watch(*request, send, hang_up_of(context)); });
  }
  Status ListResults(ServerContext* context, const v1::ListResultsRequest* request,
                     v1::ListResultsResponse* reply) override {
    return serve(context, [&] { *reply = coordinator().list_results(*request); });
  }
  Status CancelJob(ServerContext* context, const v1::CancelJobRequest* request, v1::JobStatus* reply) override {
    return serve(context, [&] { *reply = coordinator().cancel(request->id()); });
  }
  Status ListPools(ServerContext* context, const v1::ListPoolsRequest* /*request*/,
                   v1::ListPoolsResponse* reply) override {
    return serve(context, [&] { *reply = coordinator().list_pools(); });
  }
};

class TasksService final : public Guarded<v1::Tasks> {
 public:
  using Guarded::Guarded;

  Status AcquireTask(ServerContext* context, const v1::AcquireTaskRequest* request,
                     v1::AcquireTaskResponse* reply) override {
    return serve(context, [&] {
      if (auto task = coordinator().acquire(request->pool(), hang_up_of(context))) *reply->mutable_task() = *task;
    });
  }
  Status Heartbeat(ServerContext* context, const v1::HeartbeatRequest* request,
                   v1::HeartbeatResponse* /*reply*/) override {
    return serve(context, [&] { coordinator().heartbeat(*request); });
  }
  Status Commit(ServerContext* context, const v1::CommitRequest* request, v1::CommitResponse* /*reply*/) override {
    return serve(context, [&] { coordinator().commit(*request); });
  }
  Status ReleaseTask(ServerContext* context, const v1::ReleaseTaskRequest* request,
                     v1::ReleaseTaskResponse* /*reply*/) override {
    return serve(context, [&] { coordinator().release(*request); });
  }
};

class BlobsService final : public Guarded<v1::Blobs> {
 public:
  using Guarded::Guarded;

  Status StatBlob(ServerContext* context, const v1::StatBlobRequest* request, v1::Blob* reply) override {
    return serve(context, [&] {
      reply->set_size(blobs().size(request->name()));
      reply->set_name(request->name());
    });
  }
  Status WriteBlob(ServerContext* context, grpc::ServerReader<v1::WriteBlobRequest>* reader, v1::Blob* reply) override {
    return serve(context, [&] {
      BlobStore::Upload upload(blobs());
      for (v1::WriteBlobRequest chunk; reader->Read(&chunk);) {
        if (!reply->name().empty() || chunk.data().size() > kChunkBytes) {
          throw Refusal(Code::kInvalidArgument, "a chunk has at most 1 MiB, and only the last has the blob's name");
        }
        upload.write(chunk.data());
        reply->set_name(chunk.name());
      }
      reply->set_size(upload.finish(reply->name()));
    });
  }
  Status ReadBlob(ServerContext* context, const v1::ReadBlobRequest* request,
                  grpc::ServerWriter<v1::ReadBlobResponse>* writer) override {
    return serve(context, [&] {
      v1::ReadBlobResponse chunk;
      blobs().read(request->name(), request->offset(), request->size(), [&](std::string_view bytes) {
        chunk.mutable_data()->assign(bytes);
        return writer->Write(chunk);
      });
    });
  }
};

}  // namespace

std::vector<std::shared_ptr<grpc::Service>> make_services(const Backend& backend) {
  return {std::make_shared<JobsService>(backend), std::make_shared<TasksService>(backend),
          std::make_shared<BlobsService>(backend)};
}

}  // namespace quarry::server
