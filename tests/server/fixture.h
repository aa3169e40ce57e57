// A coordinator on a real disk, with a clock that the test moves, and the calls of a client and a worker.
#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "server/refusal.h"
#include "server/scheduler/coordinator.h"
#include "tests/server/worker_pool.h"
#include "tests/support/temp_folder.h"

namespace quarry::test {

using server::Code;

template <class Message>
Message parsed(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

/// Configuration i lies 10 + 2 i updates into its chain.
inline v1::SubmitJobRequest chain_job(int configurations, int streams = 1, const std::string& request_id = "request") {
  auto request = parsed<v1::SubmitJobRequest>(
      "job { name: 'chain' generate { lattice: [4, 4, 4, 4] beta: 5.7 thermalize: 10 separation: 2 } "
      "step { plaquette {} } step { wilson_loops {} } }");
  request.set_request_id(request_id);
  request.mutable_job()->mutable_generate()->set_configurations(configurations);
  request.mutable_job()->mutable_generate()->set_streams(streams);
  return request;
}

inline v1::SubmitJobRequest resuming(v1::SubmitJobRequest request) {
  request.set_resume(true);
  return request;
}

/// Whether the call is refused with the code, and with those words in its message.
template <class Call>
testing::AssertionResult refused(Code code, const Call& call, const std::string& words = {}) {
  try {
    call();
  } catch (const server::Refusal& refusal) {
    if (refusal.code() == code && std::string(refusal.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "code " << static_cast<int>(refusal.code()) << ": " << refusal.what();
  }
  return testing::AssertionFailure() << "the call succeeded";
}

class CoordinatorFixture : public testing::Test {
 protected:
  static constexpr server::Timing kTiming{.lease = server::Seconds(60), .acquire = server::Seconds(0)};

  CoordinatorFixture() { restart(); }

  void restart(server::Timing timing = kTiming) {
    coordinator.reset();
    store_.reset();
    const server::Clock clock = [this] { return now_; };
    store_.emplace(folder / "state.db");
    blobs.emplace(folder / "blobs", clock);
    coordinator.emplace(*store_, *blobs, timing, clock);
  }

  /// Returns the pools that lost a lease meanwhile.
  std::vector<std::string> pass(server::Seconds time) {
    now_ += std::chrono::duration_cast<server::Time::duration>(time);
    return coordinator->expire_leases();
  }

  std::string upload(const std::string& bytes) {
    server::BlobStore::Upload upload(*blobs);
    upload.write(bytes);
    upload.finish(sha256_of(bytes));
    return sha256_of(bytes);
  }

  bool has_blob(const std::string& bytes) { return blobs->has(sha256_of(bytes)); }

  /// Each file is named after its bytes.
  v1::SubmitJobRequest file_job(const std::vector<std::string>& files) {
    auto request = parsed<v1::SubmitJobRequest>(
        "request_id: 'files' job { name: 'files' input { lattice: [4, 4, 4, 4] } step { plaquette {} } }");
    for (const std::string& file : files) {
      request.mutable_job()->mutable_input()->add_files(file);
      (*request.mutable_files())[file] = upload(file);
    }
    return request;
  }

  std::string submit(const v1::SubmitJobRequest& request) { return coordinator->submit(request).id(); }
  v1::JobStatus status(const std::string& id) { return coordinator->get_job(id).status(); }

  v1::AcquireTaskResponse ask(const v1::Pool& pool) {
    v1::AcquireTaskResponse answer = coordinator->acquire(pool, [] { return false; });
    if (answer.has_task()) holders_[{answer.task().lease().task(), answer.task().lease().attempt()}] = pool;
    return answer;
  }
  std::optional<v1::Task> try_acquire(const v1::Pool& pool = worker_pool("a")) {
    const v1::AcquireTaskResponse answer = ask(pool);
    return answer.has_task() ? std::optional(answer.task()) : std::nullopt;
  }
  v1::Task acquire(const std::string& pool = "a") { return try_acquire(worker_pool(pool)).value(); }

  [[nodiscard]] const v1::Pool& holder_of(const v1::Task& task) const {
    return holders_.at({task.lease().task(), task.lease().attempt()});
  }

  /// Sends a heartbeat from the pool that acquired the task.
  v1::HeartbeatResponse heartbeat(const v1::Task& task, std::uint64_t progress = 0, std::uint64_t update = 0) {
    v1::HeartbeatRequest request;
    *request.mutable_pool() = holder_of(task);
    *request.mutable_lease() = task.lease();
    request.set_progress(progress);
    request.set_update(update);
    request.set_activity("generate");
    return coordinator->heartbeat(request);
  }

  void release(const v1::Task& task, v1::ReleaseTaskRequest::Reason reason, const std::string& words = {}) {
    v1::ReleaseTaskRequest request;
    if (reason == v1::ReleaseTaskRequest::REASON_CRASHED) {
      *request.mutable_pool() = holder_of(task);
    } else {
      *request.mutable_lease() = task.lease();
    }
    request.set_reason(reason);
    request.mutable_failure()->set_message(words);
    coordinator->release(request);
  }

  /// Uploads the links, and describes configurations from `first` to before `end`.
  v1::CommitRequest chain_commit(const v1::Task& task, int sequence, int first, int end,
                                 const std::string& links = "links") {
    v1::CommitRequest request;
    *request.mutable_lease() = task.lease();
    request.set_sequence(sequence);
    for (int index = first; index < end; ++index) {
      v1::ConfigurationResult& result = *request.add_results();
      result.set_stream(task.chain().stream());
      result.set_index(index);
    }
    v1::Checkpoint& checkpoint = *request.mutable_checkpoint();
    checkpoint.set_version(1);
    checkpoint.set_blob(upload(links));
    checkpoint.set_update(10 + 2 * (end - 1));
    checkpoint.set_next_index(end);
    request.set_finished(end == task.job().generate().configurations());
    return request;
  }

  static v1::CommitRequest file_commit(const v1::Task& task) {
    auto request = parsed<v1::CommitRequest>("sequence: 1 finished: true");
    *request.mutable_lease() = task.lease();
    request.add_results()->set_index(task.file().index());
    return request;
  }

  TempFolder folder;
  std::optional<server::BlobStore> blobs;
  std::optional<server::Coordinator> coordinator;

 private:
  std::optional<server::Store> store_;
  server::Time now_;
  /// The pool that acquired each task and attempt.
  std::map<std::pair<std::uint64_t, std::uint32_t>, v1::Pool> holders_;
};

}  // namespace quarry::test
