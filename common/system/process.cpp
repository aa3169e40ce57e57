#include "common/system/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>
#include <utility>

#include "common/system/descriptor.h"
#include "common/system/exit_status.h"

namespace quarry {
namespace {

std::vector<char*> argv_of(const std::vector<std::string>& words) {
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = const_cast<char*>(words[i].c_str());
  return argv;
}

std::system_error cannot_start(int reason, const std::string& program) {
  return {reason, std::generic_category(), "cannot start " + program};
}

/// A process inherits an ignored SIGCHLD from its parent, and the kernel then discards its children's exit statuses.
void keep_exit_statuses() {
  struct sigaction present{};
  ::sigaction(SIGCHLD, nullptr, &present);
  if (present.sa_handler == SIG_IGN) std::signal(SIGCHLD, SIG_DFL);
}

/// Collects a child's output. Unlike a pipe it need not be drained, and no grandchild can keep its reader waiting.
class MemoryFile {
 public:
  MemoryFile() : file_(::memfd_create("output", MFD_CLOEXEC)) {
    if (file_.get() < 0) throw std::system_error(errno, std::generic_category(), "memfd_create");
  }

  [[nodiscard]] int descriptor() const { return file_.get(); }

  [[nodiscard]] std::string text() const {
    std::string text(::lseek(file_.get(), 0, SEEK_END), '\0');
    if (::pread(file_.get(), text.data(), text.size(), 0) < 0) throw std::system_error(errno, std::generic_category());
    return text;
  }

 private:
  Descriptor file_;
};

}  // namespace

std::string ProcessEnd::text() const {
  if (signal != 0) return std::string("ended by a signal: ") + ::strsignal(signal);
  return "exited with status " + std::to_string(status);
}

ChildProcess ChildProcess::spawn(const std::vector<std::string>& words, const StandardStreams& streams) {
  keep_exit_statuses();
  const std::vector<char*> argv = argv_of(words);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  if (streams.input >= 0) ::posix_spawn_file_actions_adddup2(&actions, streams.input, STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, streams.output, STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, streams.errors, STDERR_FILENO);
  if (streams.input < 0) ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t child = 0;
  const int reason = ::posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (reason != 0) throw cannot_start(reason, words[0]);
  return ChildProcess(child);
}

ChildProcess ChildProcess::spawn_tied(std::vector<std::string> arguments, int output, int orphan_signal) {
  arguments.insert(arguments.begin(), "/usr/bin/env");
  const std::vector<char*> argv = argv_of(arguments);
  const pid_t parent = ::getpid();
  return fork([&] {
    ::setsid();
    ::prctl(PR_SET_PDEATHSIG, orphan_signal);
    ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    ::dup2(output, STDOUT_FILENO);
    ::dup2(output, STDERR_FILENO);
    // The parent may have died before the call of prctl.
    if (::getppid() == parent) ::execv(argv[0], argv.data());
    ::_exit(kExitFailed);
  });
}

ChildProcess ChildProcess::fork(const std::function<void()>& work) {
  keep_exit_statuses();
  const pid_t child = ::fork();
  if (child < 0) throw cannot_start(errno, "a process");
  if (child > 0) return ChildProcess(child);
  // The child must not unwind into its parent's code, or run its parent's destructors.
  try {
    work();
  } catch (...) {
    ::_exit(kExitFailed);
  }
  ::_exit(kExitDone);
}

ChildProcess::ChildProcess(ChildProcess&& other) noexcept
    : id_(other.id_), end_(std::exchange(other.end_, ProcessEnd{})) {}

ChildProcess::~ChildProcess() {
  signal(SIGKILL);
  reap(0);
}

void ChildProcess::signal(int number) const {
  if (!end_) ::kill(id_, number);
}

void ChildProcess::signal_group(int number) const {
  if (!end_) ::kill(-id_, number);
}

std::optional<ProcessEnd> ChildProcess::poll() {
  reap(WNOHANG);
  return end_;
}

ProcessEnd ChildProcess::wait() {
  reap(0);
  return end_.value_or(ProcessEnd{kExitFailed});
}

void ChildProcess::reap(int options) {
  if (end_) return;
  int status = 0;
  const pid_t reaped = TEMP_FAILURE_RETRY(::waitpid(id_, &status, options));
  if (reaped < 0) {
    // Something else in this process has taken the status, so success cannot be assumed.
    end_ = ProcessEnd{kExitFailed};
  } else if (reaped > 0) {
    end_ = WIFEXITED(status) ? ProcessEnd{WEXITSTATUS(status)} : ProcessEnd{128 + WTERMSIG(status), WTERMSIG(status)};
  }
}

std::string CommandResult::last_error() const {
  const std::string lines = errors.substr(0, errors.find_last_not_of('\n') + 1);
  return lines.substr(lines.rfind('\n') + 1);
}

CommandResult run_command(const std::vector<std::string>& words, const std::function<bool()>& gives_up) {
  const MemoryFile output;
  const MemoryFile errors;
  ChildProcess child =
      ChildProcess::spawn(words, {.input = -1, .output = output.descriptor(), .errors = errors.descriptor()});
  bool is_abandoned = false;
  while (gives_up && !is_abandoned && !child.poll()) {
    is_abandoned = gives_up();
    if (!is_abandoned) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  if (is_abandoned) child.signal_group(SIGKILL);
  return {child.wait(), output.text(), errors.text(), is_abandoned};
}

void exec_command(const std::vector<std::string>& words) {
  const std::vector<char*> argv = argv_of(words);
  ::execvp(argv[0], argv.data());
  throw cannot_start(errno, words[0]);
}

std::vector<std::string> env_without(std::initializer_list<std::string_view> prefixes) {
  std::vector<std::string> words{"env"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (std::ranges::none_of(prefixes, [&](std::string_view prefix) { return variable.starts_with(prefix); })) continue;
    words.insert(words.end(), {"-u", std::string(variable.substr(0, variable.find('=')))});
  }
  return words;
}

}  // namespace quarry
