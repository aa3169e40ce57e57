// The client's side of the Jobs and Admin services. Every call throws RpcError.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "common/rpc/connection.h"
#include "kernels/formats/byte_source.h"
#include "quarry/v1/admin.pb.h"
#include "quarry/v1/jobs.pb.h"

namespace quarry::client {

class Coordinator {
 public:
  /// `stop` cancels every call.
  explicit Coordinator(const Endpoint& endpoint, const std::stop_token& stop = {}) : connection_(endpoint, stop) {}

  [[nodiscard]] const Connection& connection() const { return connection_; }

  [[nodiscard]] v1::JobStatus submit(const v1::SubmitJobRequest& request) const;
  [[nodiscard]] v1::JobStatus cancel(const std::string& id) const;
  [[nodiscard]] v1::JobStatus pause(const std::string& id) const;
  [[nodiscard]] v1::JobStatus resume(const std::string& id) const;
  [[nodiscard]] v1::JobStatus retry(const std::string& id) const;
  [[nodiscard]] v1::JobStatus remove(const std::string& id) const;
  [[nodiscard]] v1::JobStatus extend(const std::string& id, std::int64_t configurations) const;
  [[nodiscard]] v1::GetJobResponse job(const std::string& id) const;
  [[nodiscard]] std::vector<v1::JobStatus> jobs() const;
  [[nodiscard]] v1::ListPoolsResponse pools() const;
  /// Calls `receive` for each page.
  void list_results(const std::string& id, const std::function<void(const v1::ListResultsResponse&)>& receive) const;

  [[nodiscard]] std::vector<v1::Ensemble> ensembles() const;
  [[nodiscard]] v1::Ensemble ensemble(const std::string& id_or_name) const;
  [[nodiscard]] v1::ListCollectionResponse collection(const v1::ListCollectionRequest& request) const;
  [[nodiscard]] std::unique_ptr<formats::ByteSource> open(const std::string& blob) const;

  [[nodiscard]] v1::Token create_token(const v1::Token& token) const;
  [[nodiscard]] v1::Token revoke_token(const v1::Token& token) const;
  [[nodiscard]] v1::ListTokensResponse tokens() const;
  [[nodiscard]] v1::CollectGarbageResponse collect_garbage() const;
  [[nodiscard]] v1::SnapshotResponse snapshot() const;

  /// Returns when the coordinator ends the stream, or on `stop`.
  void watch(const v1::WatchJobRequest& request, const std::stop_token& stop,
             const std::function<void(const v1::WatchJobResponse&)>& receive) const;

  /// Tries to connect for at most that long. Calls that fail at once give gRPC no chance to notice a new connection.
  void await_connection(std::chrono::milliseconds limit) const;

 private:
  Connection connection_;
};

}  // namespace quarry::client
