#include "server/pools/pool_process.h"

#include <boost/algorithm/string/trim.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <optional>
#include <tuple>
#include <utility>

#include "common/system/descriptor.h"
#include "common/system/process.h"
#include "server/text.h"

namespace quarry::server {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

constexpr std::size_t kLogTailBytes = 1500;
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

}  // namespace

struct PoolProcess::State : std::enable_shared_from_this<State> {
  State(asio::io_context& io, Ended on_end) : exits(io, SIGCHLD), output(io), ended(std::move(on_end)) {}

  void start(const std::vector<std::string>& command, int orphan_signal) {
    Pipe pipe;
    output.assign(pipe.read_end.release());
    child.emplace(ChildProcess::spawn_tied(command, pipe.write_end.get(), orphan_signal));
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
      if (tail.size() > kLogTailBytes) tail.erase(0, tail.size() - kLogTailBytes);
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
      const std::optional<ProcessEnd> how = self->child->poll();
      if (!how) {
        self->await_exit();
        return;
      }
      self->read_output();
      self->end_line();
      const std::string log_tail = boost::trim_copy(valid_utf8(self->tail));
      const std::string end = "the pool " + how->text();
      std::exchange(self->ended, nullptr)(log_tail.empty() ? end : fmt::format("{} ({})", log_tail, end));
    });
  }

  asio::signal_set exits;
  asio::posix::stream_descriptor output;
  Ended ended;
  std::optional<ChildProcess> child;
  /// The start of a line that has not been logged yet.
  std::string line;
  std::string tail;
};

PoolProcess::PoolProcess(asio::io_context& io, const std::vector<std::string>& command, bool is_mpirun, Ended ended)
    : is_mpirun_(is_mpirun), state_(std::make_shared<State>(io, std::move(ended))) {
  // If the coordinator dies, SIGTERM lets mpirun tidy up and end its ranks. A lone rank gets SIGKILL, because on
  // SIGTERM it would try to commit to the dead coordinator.
  state_->start(command, is_mpirun ? SIGTERM : SIGKILL);
}

PoolProcess::~PoolProcess() {
  if (std::exchange(state_->ended, nullptr)) {
    kill();
    state_->child->wait();
  }
  error_code ignored;
  std::ignore = state_->exits.cancel(ignored);
  std::ignore = state_->output.close(ignored);
}

std::vector<int> PoolProcess::ranks_under_mpirun() const {
  return is_mpirun_ ? ranks_under(state_->child->id()) : std::vector<int>();
}

void PoolProcess::ask_to_stop() {
  const std::vector<int> ranks = ranks_under_mpirun();
  for (const int rank : ranks) ::kill(rank, SIGTERM);
  if (ranks.empty()) state_->child->signal(SIGTERM);
}

void PoolProcess::kill() {
  for (const int rank : ranks_under_mpirun()) ::kill(rank, SIGKILL);
  state_->child->signal(SIGKILL);
}

}  // namespace quarry::server
