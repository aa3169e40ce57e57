#include "client/service/local_service.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <fstream>
#include <mutex>
#include <system_error>

#include "client/output/text.h"
#include "client/system/interrupt.h"
#include "common/job/bad_input.h"
#include "common/job/fit.h"
#include "common/rpc/address.h"
#include "common/rpc/certificate.h"
#include "common/system/exit_status.h"
#include "common/system/launch.h"

namespace quarry::client {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kListening = "listening on ";

std::vector<std::string> server_words(const std::filesystem::path& state, const PoolShape& shape) {
  std::vector<std::string> words = shape_words(shape);
  words.insert(words.begin(),
               {sibling_program("quarry-server"), "--state", std::filesystem::absolute(state), "--exit-with-stdin",
                "--local-pool", "--device", shape.device == Device::kCuda ? "cuda" : "cpu"});
  if (shape.launcher.empty()) {
    words.insert(words.end(), {"--listen", "127.0.0.1:0", "--ranks", std::to_string(shape.ranks)});
  } else {
    // The first rank may be on another machine.
    words.insert(words.end(), {"--listen", "0.0.0.0:0", "--launcher", shape.launcher, "--tls-cert",
                               std::filesystem::absolute(state / "cert.pem"), "--tls-key",
                               std::filesystem::absolute(state / "key.pem")});
  }
  return words;
}

std::string last_lines(const std::filesystem::path& log, std::uintmax_t start) {
  std::ifstream stream(log);
  stream.seekg(static_cast<std::streamoff>(start));
  std::deque<std::string> lines;
  for (std::string line; std::getline(stream, line);) {
    lines.push_back("\n  " + line);
    if (lines.size() > 5) lines.pop_front();
  }
  return fmt::format("{}", fmt::join(lines, ""));
}

}  // namespace

void LocalService::ServerProcess::start(const std::vector<std::string>& words, const Descriptor& log) {
  process_.emplace(ChildProcess::spawn(words, {input_.read_end.get(), output_.write_end.get(), log.get()}));
  input_.read_end.reset();
  output_.write_end.reset();
}

std::string LocalService::ServerProcess::read_line() const {
  std::string line;
  for (char letter = 0; output_.read_end.read_all(std::as_writable_bytes(std::span(&letter, 1))) && letter != '\n';) {
    line += letter;
  }
  return line;
}

ProcessEnd LocalService::ServerProcess::wait() {
  close_input();
  return process_ ? process_->wait() : ProcessEnd{};
}

LocalService::LocalService(const std::filesystem::path& state, const PoolShape& shape, const std::vector<v1::Job>& jobs,
                           TimeLimit& limit, const std::stop_token& interrupt)
    : log_path_(state / "server.log") {
  open_log(interrupt);
  const bool has_tls = !shape.launcher.empty();
  if (has_tls) make_certificate({host_name(), "127.0.0.1"}, 3650, state);
  server_.start(server_words(state, shape), log_);
  const std::string line = server_.read_line();
  if (!line.starts_with(kListening)) throw_why_it_ended();
  coordinator_.emplace(
      Endpoint{"127.0.0.1" + line.substr(line.rfind(':')), state / "token", has_tls ? state / "cert.pem" : ""});
  guard_ = std::jthread([this, jobs, &limit](const std::stop_token& done) { guard_pool(jobs, limit, done); });
}

// The server shares this lock through its standard error. So if a killed client's server is still writing its
// checkpoint, the next run waits for it.
void LocalService::open_log(const std::stop_token& interrupt) {
  log_.reset(::open(log_path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (log_.get() < 0) {
    const std::string reason = std::generic_category().message(errno);
    throw BadInput(fmt::format("cannot write {}: {}", log_path_.string(), reason));
  }
  constexpr auto kPause = 20ms;
  for (auto waited = 0ms; !log_.try_lock(); waited += kPause) {
    throw_if_stopped(interrupt);
    if (waited == 2s) tell("waiting for an earlier run's coordinator to stop");
    if (waited == 2min) throw BadInput(log_path_.parent_path().string() + " is in use by another coordinator");
    std::this_thread::sleep_for(kPause);
  }
  log_start_ = std::filesystem::file_size(log_path_);
}

// A coordinator lets a job wait for a pool that fits, but here no other will come.
void LocalService::guard_pool(const std::vector<v1::Job>& jobs, TimeLimit& limit, const std::stop_token& done) {
  std::mutex mutex;
  std::condition_variable_any alarm;
  std::unique_lock lock(mutex);
  bool has_started = false;
  while (!alarm.wait_for(lock, done, has_started ? 1000ms : 25ms, [&] { return done.stop_requested(); })) {
    v1::ListPoolsResponse reply;
    try {
      reply = coordinator_->pools();
    } catch (const RpcError&) {
      continue;  // The coordinator is slow, or gone, which whoever follows the job finds out.
    }
    if (const std::string& failure = reply.local_pool_failure(); !failure.empty()) {
      pool_fault_ = has_started ? std::make_exception_ptr(std::runtime_error("the pool cannot restart: " + failure))
                                : std::make_exception_ptr(BadInput("the pool cannot start: " + failure));
    } else if (!reply.pools().empty()) {
      has_started = true;
      limit.expect_checkpoint(reply.pools(0).pool().checkpoint_seconds());
      for (const v1::Job& job : jobs) {
        if (const auto reason = why_unfit(job, reply.pools(0).pool())) {
          pool_fault_ = std::make_exception_ptr(BadInput("the job cannot run on this machine: " + *reason));
        }
      }
    }
    if (pool_fault_) return stop();
  }
}

void LocalService::throw_why_it_ended() {
  guard_ = {};
  const int status = server_.wait().status;
  if (pool_fault_) std::rethrow_exception(pool_fault_);
  if (status == kExitDone) throw Interrupted("stopped in good order; the same command resumes");
  const std::string log_tail = last_lines(log_path_, log_start_);
  if (status == kExitBadInput) throw BadInput("the coordinator cannot start:" + log_tail);
  throw NoServer(fmt::format("the coordinator ended with status {}; the same command resumes. The end of {}:{}", status,
                             log_path_.string(), log_tail));
}

}  // namespace quarry::client
