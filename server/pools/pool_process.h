#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace boost::asio {
class io_context;
}

namespace quarry::server {

/// The local pool's MPI program. It has a process group of its own, and does not outlive this process. Its output goes
/// to the log. The thread that makes it must be the one that runs the io_context, and must live as long as the process.
class PoolProcess {
 public:
  /// Receives how the program ended, with the end of its output.
  using Ended = std::function<void(const std::string& log_tail)>;

  /// `command` is the arguments of env(1).
  PoolProcess(boost::asio::io_context& io, const std::vector<std::string>& command, bool is_mpirun, Ended ended);
  ~PoolProcess();
  PoolProcess(const PoolProcess&) = delete;
  PoolProcess& operator=(const PoolProcess&) = delete;

  /// Sends SIGTERM to the ranks. mpirun, if it got the signal itself, would leave them no time to commit.
  void ask_to_stop();
  void kill();

 private:
  struct State;
  [[nodiscard]] std::vector<int> ranks_under_mpirun() const;

  bool is_mpirun_;
  std::shared_ptr<State> state_;
};

}  // namespace quarry::server
