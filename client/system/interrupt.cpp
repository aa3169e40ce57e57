#include "client/system/interrupt.h"

#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

namespace quarry::client {
namespace {

// Posting to a semaphore is one of the few things that a signal handler may do.
sem_t signalled;
std::atomic<bool> has_signal = false;

void on_signal(int /*number*/) {
  has_signal = true;
  ::sem_post(&signalled);
}

}  // namespace

Interrupt::Interrupt() {
  ::sem_init(&signalled, 0, 0);
  listener_ = std::thread([this] {
    while (::sem_wait(&signalled) != 0) {
    }
    source_.request_stop();
  });
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
}

void Interrupt::come_after(double seconds) {
  std::signal(SIGALRM, on_signal);
  ::alarm(static_cast<unsigned>(std::clamp(seconds, 1.0, 1e9)));
}

bool Interrupt::has_come() { return has_signal; }

Interrupt::~Interrupt() {
  ::sem_post(&signalled);
  listener_.join();
}

}  // namespace quarry::client
