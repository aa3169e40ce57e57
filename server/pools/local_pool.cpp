#include "server/pools/local_pool.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/rpc/sha256.h"
#include "common/system/launch.h"

namespace quarry::server {
namespace {

constexpr Seconds kShortestBackOff{0.25};
constexpr Seconds kLongestBackOff{30};
constexpr Seconds kLeastTimeToCommit{300};
constexpr Seconds kTimeToLeave{3};

std::vector<std::string> worker_command(const PoolShape& shape, const Endpoint& server) {
  // A QUARRY_CA_FILE in the user's environment belongs to some other coordinator.
  std::vector<std::string> words{"-u", "QUARRY_CA_FILE"};
  const std::filesystem::path worker = sibling_program(shape.device == "cuda" ? "quarry-worker-cuda" : "quarry-worker");
  const std::vector<std::string> start = shape.launcher.empty() ? mpi_command(shape.ranks, worker) : shape.launcher;
  words.insert(words.end(), start.begin(), start.end());
  if (!shape.launcher.empty()) words.push_back(worker);
  words.insert(words.end(), {"--server", server.server, "--token-file", std::filesystem::absolute(server.token_file)});
  if (!server.ca_file.empty()) words.insert(words.end(), {"--ca-file", std::filesystem::absolute(server.ca_file)});
  if (!shape.grid.empty()) words.insert(words.end(), {"--grid", fmt::to_string(fmt::join(shape.grid, ","))});
  if (shape.threads) words.insert(words.end(), {"--threads", std::to_string(*shape.threads)});
  if (!shape.transport.empty()) words.insert(words.end(), {"--transport", shape.transport});
  return words;
}

}  // namespace

LocalPool::LocalPool(boost::asio::io_context& io, Coordinator& coordinator, const PoolShape& shape,
                     const Endpoint& server)
    : io_(io),
      coordinator_(coordinator),
      command_(worker_command(shape, server)),
      is_mpirun_(shape.ranks > 1 || !shape.launcher.empty()),
      has_launcher_(!shape.launcher.empty()),
      timer_(io) {
  start();
}

void LocalPool::start() {
  id_ = random_hex(8);
  started_ = std::chrono::steady_clock::now();
  coordinator_.local_pool_starts(id_);
  std::vector<std::string> command = command_;
  command.insert(command.end(), {"--id", id_});
  try {
    process_.emplace(io_, command, is_mpirun_, [this](const std::string& log_tail) { ended(log_tail); });
  } catch (const std::system_error& error) {
    ended(error.what());
  }
}

void LocalPool::ended(const std::string& log_tail) {
  process_.reset();
  if (stopped_) {
    timer_.cancel();
    stopped_();
  } else {
    if (std::chrono::steady_clock::now() - started_ > kLongestBackOff) back_off_ = Seconds::zero();
    spdlog::warn("the local pool has ended, and starts again in {:g} s", back_off_.count());
    after(back_off_, [this] {
      if (!stopped_) start();
    });
    back_off_ = std::clamp(2 * back_off_, kShortestBackOff, kLongestBackOff);
  }
  coordinator_.local_pool_ended(log_tail);
}

void LocalPool::replace(const std::string& id) {
  if (process_ && id == id_) process_->kill();
}

void LocalPool::stop(std::function<void()> stopped) {
  if (stopped_) return;
  stopped_ = std::move(stopped);
  if (!process_) {
    stopped_();
    return;
  }
  // A launcher would kill its ranks on SIGTERM, and they may be on other machines. The coordinator tells them to stop.
  if (!has_launcher_) process_->ask_to_stop();
  const bool holds_task = coordinator_.local_pool_stops();
  const Seconds time_to_commit = std::max(kLeastTimeToCommit, 4 * coordinator_.local_checkpoint_time());
  after(holds_task ? time_to_commit : kTimeToLeave, [this] { replace(id_); });
}

void LocalPool::after(Seconds delay, std::function<void()> action) {
  timer_.expires_after(std::chrono::duration_cast<Time::duration>(delay));
  timer_.async_wait([action = std::move(action)](boost::system::error_code error) {
    if (!error) action();
  });
}

}  // namespace quarry::server
