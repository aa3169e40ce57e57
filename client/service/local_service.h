#pragma once

#include <exception>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <thread>

#include "client/service/coordinator.h"
#include "client/service/pool_shape.h"
#include "client/service/time_limit.h"
#include "common/system/descriptor.h"
#include "common/system/process.h"

namespace quarry::client {

/// There is no coordinator to talk to.
class NoServer : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A coordinator with a pool, for one job. It ends with this object, or with this process however that ends.
class LocalService {
 public:
  /// Returns once the coordinator listens; the pool is still starting.
  LocalService(const std::filesystem::path& state, const PoolShape& shape, const std::vector<v1::Job>& jobs,
               TimeLimit& limit, const std::stop_token& interrupt);

  [[nodiscard]] const Coordinator& coordinator() const { return *coordinator_; }

  /// Asks it to checkpoint and end, and does not wait. Any thread may call it.
  void stop() { server_.close_input(); }

  /// Call it if the service went away before its job ended. It waits for the server, and then throws: BadInput if the
  /// pool cannot start or does not fit the job, Interrupted if it stopped in good order, and otherwise an error with
  /// the end of its log.
  [[noreturn]] void throw_why_it_ended();

 private:
  /// A quarry-server with --exit-with-stdin. Ending this object waits for its checkpoint, and does not kill it.
  class ServerProcess {
   public:
    ~ServerProcess() { wait(); }

    void start(const std::vector<std::string>& words, const Descriptor& log);
    /// Returns the next line of its standard output, or what there was before the end.
    [[nodiscard]] std::string read_line() const;
    void close_input() { input_.write_end.reset(); }
    /// Closes its input first.
    ProcessEnd wait();

   private:
    Pipe input_;
    Pipe output_;
    std::optional<ChildProcess> process_;
  };

  void open_log(const std::stop_token& interrupt);
  void guard_pool(const std::vector<v1::Job>& jobs, TimeLimit& limit, const std::stop_token& done);

  std::filesystem::path log_path_;
  Descriptor log_;
  std::uintmax_t log_start_ = 0;
  ServerProcess server_;
  std::optional<Coordinator> coordinator_;
  std::exception_ptr pool_fault_;
  std::jthread guard_;
};

}  // namespace quarry::client
