#include "server/pools/child.h"

#include <boost/algorithm/string/trim.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sys/wait.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <tuple>
#include <utility>

#include "common/system/spawn.h"
#include "server/text.h"

namespace quarry::server {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

constexpr std::size_t kLastWordsBytes = 1500;
constexpr std::size_t kLongestLine = 16384;

std::vector<pid_t> ranks_under(pid_t parent) {
  std::vector<pid_t> ranks;
  std::error_code gone;
  for (const auto& thread : std::filesystem::directory_iterator(fmt::format("/proc/{}/task", parent), gone)) {
    std::ifstream list(thread.path() / "children");
    for (pid_t child = 0; list >> child;) {
      std::string name;
      std::ifstream(fmt::format("/proc/{}/comm", child)) >> name;
      // MPICH's mpirun starts them through a proxy.
      const std::vector<pid_t> found = name == "hydra_pmi_proxy" ? ranks_under(child) : std::vector{child};
      ranks.insert(ranks.end(), found.begin(), found.end());
    }
  }
  return ranks;
}

std::string describe_end(int status) {
  if (WIFSIGNALED(status)) return fmt::format("the pool ended by a signal: {}", strsignal(WTERMSIG(status)));
  return fmt::format("the pool exited with status {}", WEXITSTATUS(status));
}

}  // namespace

struct Child::Process : std::enable_shared_from_this<Process> {
  Process(asio::io_context& io, Ended on_end) : exits(io, SIGCHLD), output(io), ended(std::move(on_end)) {}

  void start(const std::vector<std::string>& command, int orphan_signal) {
    std::array<int, 2> pipe{};
    if (::pipe2(pipe.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
    output.assign(pipe[0]);
    const asio::posix::stream_descriptor its_output(output.get_executor(), pipe[1]);
    id = spawn_tied(command, pipe[1], orphan_signal);
    output.non_blocking(true);
    await_output();
    await_exit();
  }

  void await_output() {
    output.async_wait(output.wait_read, [self = shared_from_this()](error_code error) {
      if (!error && self->read_output()) self->await_output();
    });
  }

  /// Reads what there is, and tells whether more may come.
  bool read_output() {
    std::array<char, 4096> buffer{};
    error_code error;
    while (const std::size_t count = output.read_some(asio::buffer(buffer), error)) {
      const std::string_view text(buffer.data(), count);
      log_lines(text);
      tail += text;
      if (tail.size() > kLastWordsBytes) tail.erase(0, tail.size() - kLastWordsBytes);
    }
    if (error == asio::error::would_block) return true;
    end_line();
    return false;
  }

  /// A read may hold several lines, and end within one.
  void log_lines(std::string_view text) {
    for (const char letter : text) {
      if (letter != '\n') line += letter;
      if (letter == '\n' || line.size() >= kLongestLine) end_line();
    }
  }

  void end_line() {
    boost::trim_right(line);
    if (!line.empty()) spdlog::info("local pool: {}", line);
    line.clear();
  }

  void await_exit() {
    exits.async_wait([self = shared_from_this()](error_code error, int /*signal*/) {
      if (error || !self->ended) return;
      int status = 0;
      if (::waitpid(self->id, &status, WNOHANG) == 0) {
        self->await_exit();
        return;
      }
      self->read_output();
      self->end_line();
      const std::string words = boost::trim_copy(valid_utf8(self->tail));
      const std::string end = describe_end(status);
      std::exchange(self->ended, nullptr)(words.empty() ? end : fmt::format("{} ({})", words, end));
    });
  }

  asio::signal_set exits;
  asio::posix::stream_descriptor output;
  Ended ended;
  pid_t id = 0;
  /// Not yet logged.
  std::string line;
  std::string tail;
};

Child::Child(asio::io_context& io, const std::vector<std::string>& command, bool is_mpirun, Ended ended)
    : is_mpirun_(is_mpirun), process_(std::make_shared<Process>(io, std::move(ended))) {
  // SIGTERM lets mpirun tidy up, and its ranks die with it. A lone rank would wait to commit.
  process_->start(command, is_mpirun ? SIGTERM : SIGKILL);
}

Child::~Child() {
  if (std::exchange(process_->ended, nullptr)) {
    kill();
    ::waitpid(process_->id, nullptr, 0);
  }
  error_code ignored;
  std::ignore = process_->exits.cancel(ignored);
  std::ignore = process_->output.close(ignored);
}

std::vector<int> Child::ranks_under_mpirun() const {
  return is_mpirun_ ? ranks_under(process_->id) : std::vector<int>();
}

void Child::ask_to_stop() {
  const std::vector<int> ranks = ranks_under_mpirun();
  for (const int rank : ranks) ::kill(rank, SIGTERM);
  if (ranks.empty()) ::kill(process_->id, SIGTERM);
}

void Child::kill() {
  for (const int rank : ranks_under_mpirun()) ::kill(rank, SIGKILL);
  ::kill(process_->id, SIGKILL);
}

}  // namespace quarry::server
