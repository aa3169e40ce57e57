#include "client/system/child.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <system_error>

#include "common/system/spawn.h"

namespace quarry::client {
namespace {

void open_pipe(Descriptor& reading, Descriptor& writing) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  reading.reset(ends[0]);
  writing.reset(ends[1]);
}

}  // namespace

Child::Child(const std::vector<std::string>& words, const Descriptor* errors) {
  Descriptor its_input;
  Descriptor its_output;
  open_pipe(its_input, input_);
  open_pipe(output_, its_output);
  // A parent that ignores SIGCHLD hands that on, and exit statuses would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  id_ = spawn(words, {its_input.get(), its_output.get(), (errors != nullptr ? *errors : its_output).get()});
}

std::optional<std::string> Child::read_line() {
  std::string line;
  for (char letter = 0; ::read(output_.get(), &letter, 1) == 1; line += letter) {
    if (letter == '\n') return line;
  }
  return line.empty() ? std::nullopt : std::optional(line);
}

int Child::wait() {
  if (!status_) {
    close_input();
    int status = 0;
    ::waitpid(id_, &status, 0);
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return *status_;
}

}  // namespace quarry::client
