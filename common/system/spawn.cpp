#include "common/system/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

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

}  // namespace

pid_t spawn(const std::vector<std::string>& words, const StandardStreams& streams) {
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
  return child;
}

pid_t spawn_tied(std::vector<std::string> arguments, int output, int orphan_signal) {
  arguments.insert(arguments.begin(), "/usr/bin/env");
  const std::vector<char*> argv = argv_of(arguments);
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw cannot_start(errno, arguments[0]);
  if (child > 0) return child;
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, orphan_signal);
  ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(output, STDERR_FILENO);
  if (::getppid() == parent) ::execv(argv[0], argv.data());
  ::_exit(EXIT_FAILURE);
}

void become(const std::vector<std::string>& words) {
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
