// The coordinator, as a pool's leader sees it. Every call may throw an Interruption.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "kernels/formats/byte_source.h"
#include "quarry/v1/tasks.pb.h"

namespace quarry::worker {

class Upload {
 public:
  virtual ~Upload() = default;
  virtual void write(std::span<const std::byte> bytes) = 0;
  /// The blob's name.
  virtual std::string finish() = 0;
};

/// It keeps the lease of the task that it last acquired, until a commit finishes the task or it is released.
class Coordinator {
 public:
  struct Standing {
    bool stop_requested = false;
    bool lease_lost = false;
    bool reachable = true;
    /// The task is to be committed and given back.
    bool yields = false;
    std::uint32_t idle_pools = 0;
  };

  virtual ~Coordinator() = default;

  /// Waits for a while; nothing if there is still no task.
  virtual std::optional<v1::Task> acquire() = 0;
  /// Fills in the lease and the sequence, and waits for a coordinator that is away.
  virtual void commit(v1::CommitRequest request) = 0;
  /// Never throws: a lease that cannot be given back runs out.
  virtual void release(v1::ReleaseTaskRequest::Reason reason, const v1::Failure& failure) = 0;

  /// Its reads wait for a coordinator that is away.
  virtual std::unique_ptr<formats::ByteSource> open_blob(const std::string& name) = 0;
  virtual std::unique_ptr<Upload> upload() = 0;
  /// After Cause::coordinator_away, before the next try.
  virtual void pause() = 0;

  /// What it took to store the links. A pool with a time limit stops that much sooner.
  virtual void expect_checkpoint(double /*seconds*/) {}

  /// Notes that the task moves, for the next heartbeat. It does not wait.
  virtual Standing report(std::uint64_t update, const std::string& activity, const std::string& warning) = 0;
};

}  // namespace quarry::worker
