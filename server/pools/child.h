#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace boost::asio {
class io_context;
}

namespace quarry::server {

/// A program in a process group of its own, which does not outlive this process. Its output goes to the log.
/// The thread that makes it must be the one that runs the io_context, and must live as long as the process.
class Child {
 public:
  /// Receives how the program ended, with the end of its output.
  using Ended = std::function<void(const std::string& last_words)>;

  /// `command` is as env(1) takes it. The program gets `orphan_signal` if this process dies.
  Child(boost::asio::io_context& io, const std::vector<std::string>& command, int orphan_signal, Ended ended);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Signals the program's own children, as the ranks are to mpirun, or the program if it has none.
  void signal_ranks(int signal);

 private:
  struct Process;
  std::shared_ptr<Process> process_;
};

}  // namespace quarry::server
