// Starts other programs, with no shell. The first word is looked up in PATH. Faults throw std::system_error.
#pragma once

#include <sys/types.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace quarry {

/// File descriptors.
struct StandardStreams {
  /// -1 for none.
  int input;
  int output;
  int errors;
};

/// The child leads a session of its own, so Ctrl-C does not reach it, and a signal to -pid reaches its children too.
pid_t spawn(const std::vector<std::string>& words, const StandardStreams& streams);

/// The same for env(1) with these arguments and no input. The child gets `orphan_signal` when the calling thread ends.
pid_t spawn_tied(std::vector<std::string> arguments, int output, int orphan_signal);

/// Replaces this process.
[[noreturn]] void become(const std::vector<std::string>& words);

/// The words of env(1) that hide from a command the variables whose names start in one of these ways.
std::vector<std::string> env_without(std::initializer_list<std::string_view> prefixes);

}  // namespace quarry
