#include "worker/runtime/stop_signal.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

namespace quarry::worker {
namespace {

std::stop_source& source() {
  static std::stop_source only;
  return only;
}

}  // namespace

void catch_stop_signals(std::optional<double> seconds) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  if (seconds) alarm(static_cast<unsigned>(std::clamp(*seconds, 1.0, 1e9)));
  // A thread of its own, unlike a handler, may cancel a call that is waiting.
  std::thread([signals, stop = source()] {
    int received = 0;
    sigwait(&signals, &received);
    stop.request_stop();
  }).detach();
}

std::stop_token stop_signal() { return source().get_token(); }

void raise_stop_signal() { source().request_stop(); }

}  // namespace quarry::worker
