#include "worker/stop_signal.h"

#include <csignal>
#include <thread>

namespace quarry::worker {
namespace {

std::stop_source& source() {
  static std::stop_source only;
  return only;
}

}  // namespace

void catch_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A thread of its own, unlike a handler, may cancel a call that is waiting.
  std::thread([signals, stop = source()] {
    int received = 0;
    sigwait(&signals, &received);
    stop.request_stop();
  }).detach();
}

std::stop_token stop_signal() { return source().get_token(); }

}  // namespace quarry::worker
