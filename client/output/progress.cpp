#include "client/output/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <vector>

#include "client/output/text.h"
#include "common/job/status.h"

namespace quarry::client {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kClearBelow = "\r\033[J";

bool is_terminal() {
  const char* kind = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string bar(std::string_view label, std::uint64_t done, std::uint64_t total, std::size_t columns) {
  const std::size_t length = std::clamp<std::size_t>(columns, 50, 80) - 40;
  const std::size_t filled = std::min(done, total) * length / total;
  return fmt::format("{:14} [{}{}] {}/{}", label, std::string(filled, '#'), std::string(length - filled, '.'), done,
                     total);
}

}  // namespace

Progress::Progress()
    : on_terminal_(is_terminal()), painter_([this](const std::stop_token& stop) { show_until(stop); }) {}

Progress::~Progress() {
  painter_.request_stop();
  painter_.join();
  if (on_terminal_) std::cerr << kClearBelow;
}

void Progress::update(const v1::JobStatus& status) {
  const std::scoped_lock lock(mutex_);
  status_ = status;
  pace_.record(status, now());
}

void Progress::note(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  if (on_terminal_) std::cerr << kClearBelow;
  tell(message);
}

void Progress::warn(const std::string& warning) {
  if (!warning.empty() && warnings_.insert(warning).second) note("quarry: warning: " + warning);
}

void Progress::show_until(const std::stop_token& stop) {
  std::condition_variable_any alarm;
  std::chrono::milliseconds pause = on_terminal_ ? 200ms : 2s;
  std::unique_lock lock(mutex_);
  while (!alarm.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) {
    if (!status_) continue;
    if (on_terminal_) {
      draw_bars();
    } else {
      write_line();
      pause = std::min<std::chrono::milliseconds>(2 * pause, 10min);
    }
  }
}

void Progress::draw_bars() {
  const std::size_t columns = terminal_columns();
  std::vector<std::string> lines;
  if (status_->updates_total() > 0) {
    lines.push_back(bar("updates", status_->updates_done(), status_->updates_total(), columns));
  }
  if (status_->configurations_total() > 0) {
    lines.push_back(bar("configurations", status_->configurations_done(), status_->configurations_total(), columns));
  }
  lines.push_back(printable(outlook()));
  // No line may wrap, because the cursor moves back up by the number of lines. It stays above the bars, so that an
  // echoed ^C does not shift them.
  std::string frame = "\r\033[K";
  for (const std::string& line : lines) frame += fmt::format("\n{:.{}}\033[K", line, columns - 1);
  std::cerr << fmt::format("{}\033[{}A\r", frame, lines.size());
}

void Progress::write_line() const {
  const std::string updates = status_->updates_total() == 0
                                  ? ""
                                  : fmt::format("{}/{} updates, ", status_->updates_done(), status_->updates_total());
  tell(fmt::format("{}{}/{} configurations, {}", updates, status_->configurations_done(),
                   status_->configurations_total(), outlook()));
}

std::string Progress::outlook() const {
  std::string text = fmt::format("{} so far", duration_text(now()));
  if (const std::optional<double> left = pace_.seconds_left(*status_, now())) {
    text += fmt::format(", about {} left", duration_text(*left));
  }
  return fmt::format("{}: {}", text, status_->activity().empty() ? state_name(status_->state()) : status_->activity());
}

double Progress::now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

}  // namespace quarry::client
