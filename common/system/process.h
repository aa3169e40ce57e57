// Child processes. No shell is involved: a command's first word is looked up in PATH. Faults throw std::system_error.
#pragma once

#include <sys/types.h>

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quarry {

/// How a process ended.
struct ProcessEnd {
  /// The exit status, or 128 plus the signal, as a shell reports it.
  int status = 0;
  /// The signal that killed it, or 0 if it exited.
  int signal = 0;

  /// Such as "exited with status 2".
  [[nodiscard]] std::string text() const;
};

/// The file descriptors that a child gets.
struct StandardStreams {
  /// -1 stands for /dev/null.
  int input;
  int output;
  int errors;
};

/// Owns a child process, and kills it if it still runs when this object ends.
class ChildProcess {
 public:
  /// Starts a program without fork(), so an MPI rank may call it. The child leads a session of its own, which keeps
  /// Ctrl-C from reaching it.
  static ChildProcess spawn(const std::vector<std::string>& words, const StandardStreams& streams);
  /// Starts env(1) with these arguments and no input, in a session of its own. The kernel sends it `orphan_signal` when
  /// the calling thread ends. An MPI rank must not call it, because it forks.
  static ChildProcess spawn_tied(std::vector<std::string> arguments, int output, int orphan_signal);
  /// Runs `work` in a copy of this process, which then exits. An MPI rank must not call it.
  static ChildProcess fork(const std::function<void()>& work);

  ChildProcess(ChildProcess&& other) noexcept;
  ChildProcess& operator=(ChildProcess&&) = delete;
  ~ChildProcess();

  [[nodiscard]] pid_t id() const { return id_; }
  /// These do nothing once the child's end has been seen, as its id may then belong to another process.
  void signal(int number) const;
  void signal_group(int number) const;

  /// Returns nothing while the child runs.
  std::optional<ProcessEnd> poll();
  ProcessEnd wait();

 private:
  explicit ChildProcess(pid_t id) : id_(id) {}
  void reap(int options);

  pid_t id_;
  std::optional<ProcessEnd> end_;
};

struct CommandResult {
  ProcessEnd end;
  std::string output;
  std::string errors;
  /// It was killed, with its own children, because `gives_up` returned true.
  bool was_abandoned = false;

  /// The last line of `errors` that is not empty.
  [[nodiscard]] std::string last_error() const;
};

/// Spawns a program with no input, and waits for its end. `gives_up`, if there is one, is asked every 20 ms.
CommandResult run_command(const std::vector<std::string>& words, const std::function<bool()>& gives_up = {});

/// Replaces this process with the program.
[[noreturn]] void exec_command(const std::vector<std::string>& words);

/// The start of an env(1) command that removes every variable whose name has one of these prefixes.
std::vector<std::string> env_without(std::initializer_list<std::string_view> prefixes);

}  // namespace quarry
