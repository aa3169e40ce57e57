#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "client/system/descriptor.h"

namespace quarry::client {

/// A program with pipes for its input and output. It has a session of its own, so Ctrl-C reaches only its parent.
class Child {
 public:
  /// The first word is looked up in PATH. Standard error goes to `errors`, or else with the output. Throws
  /// std::system_error.
  explicit Child(const std::vector<std::string>& words, const Descriptor* errors = nullptr);
  ~Child() { wait(); }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Nothing at the end of the output.
  std::optional<std::string> read_line();
  /// Any thread may call it.
  void close_input() { input_.reset(); }
  /// Closes its input first. The exit status, or 128 plus the signal that ended it.
  int wait();

 private:
  Descriptor input_;
  Descriptor output_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

}  // namespace quarry::client
