#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace boost::asio {
class io_context;
}

namespace quarry::server {

/// An MPI program in a process group of its own, which does not outlive this process. Its output goes to the log.
/// The thread that makes it must be the one that runs the io_context, and must live as long as the process.
class Child {
 public:
  /// Receives how the program ended, with the end of its output.
  using Ended = std::function<void(const std::string& last_words)>;

  /// `command` is the arguments of env(1).
  Child(boost::asio::io_context& io, const std::vector<std::string>& command, bool is_mpirun, Ended ended);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Sends SIGTERM to the ranks. mpirun, if it got the signal itself, would leave them no time to commit.
  void ask_to_stop();
  void kill();

 private:
  struct Process;
  [[nodiscard]] std::vector<int> ranks_under_mpirun() const;

  bool is_mpirun_;
  std::shared_ptr<Process> process_;
};

}  // namespace quarry::server
