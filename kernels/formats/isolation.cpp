#include "kernels/formats/isolation.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <string>
#include <system_error>

#include "kernels/formats/hdf5_library.h"

namespace quarry::formats {
namespace {

constexpr char kPieceFollows = 'p';
constexpr char kMessageFollows = 'm';

constexpr const char* kCrashes = "it is so damaged that the HDF5 library crashes or hangs on it";

bool is_isolated = false;
std::function<bool(const std::string&)> survives_file;

void send_to_parent(int pipe, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(::write(pipe, bytes.data(), bytes.size()));
    if (sent < 0) ::_exit(EXIT_FAILURE);
    bytes = bytes.subspan(sent);
  }
}

void restart_processor_timer() {
  const itimerval limit{.it_interval = {}, .it_value = {.tv_sec = 20, .tv_usec = 0}};
  ::setitimer(ITIMER_PROF, &limit, nullptr);
}

[[noreturn]] void be_child(int pipe, const std::function<void(const ByteSink&)>& work) {
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  // The C library reports a damaged heap there.
  ::dup2(::open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  restart_processor_timer();
  try {
    work([&](std::span<const std::byte> piece) {
      send_to_parent(pipe, std::as_bytes(std::span(&kPieceFollows, 1)));
      send_to_parent(pipe, piece);
      restart_processor_timer();
    });
  } catch (const std::exception& error) {
    const std::string message = kMessageFollows + std::string(error.what());
    send_to_parent(pipe, std::as_bytes(std::span(message)));
  }
  ::_exit(EXIT_SUCCESS);
}

}  // namespace

void isolate_hdf5_reading() { is_isolated = true; }

bool is_hdf5_reading_isolated() { return is_isolated; }

void vet_hdf5_files(std::function<bool(const std::string&)> survives) { survives_file = std::move(survives); }

void vet_hdf5_file(const std::string& path) {
  if (survives_file && !survives_file(path)) throw hdf5::LibraryError(kCrashes);
}

IsolatedReader::IsolatedReader(const std::function<void(const ByteSink&)>& work) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  ::fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);
  child_ = ::fork();
  const int reason = errno;
  ::close(ends[child_ == 0 ? 0 : 1]);
  if (child_ == 0) be_child(ends[1], work);
  pipe_ = ends[0];
  if (child_ > 0) return;
  ::close(pipe_);
  throw std::system_error(reason, std::generic_category(), "fork");
}

IsolatedReader::~IsolatedReader() {
  ::close(pipe_);
  ::kill(child_, SIGKILL);
  ::waitpid(child_, nullptr, 0);
}

bool IsolatedReader::receive(std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t received = TEMP_FAILURE_RETRY(::read(pipe_, bytes.data(), bytes.size()));
    if (received <= 0) return false;
    bytes = bytes.subspan(received);
  }
  return true;
}

void IsolatedReader::read(std::span<std::byte> piece) {
  char kind = 0;
  receive(std::as_writable_bytes(std::span(&kind, 1)));
  if (kind == kPieceFollows && receive(piece)) return;
  if (kind != kMessageFollows) throw hdf5::LibraryError(kCrashes);
  std::string message;
  for (char letter = 0; receive(std::as_writable_bytes(std::span(&letter, 1)));) message += letter;
  throw hdf5::LibraryError(message);
}

void require_survival(const std::function<void()>& work) {
  if (!is_isolated) return;
  IsolatedReader([&](const ByteSink& send) {
    try {
      work();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The parent meets the same fault, and knows its type.
    }
    send({});
  }).read({});
}

}  // namespace quarry::formats
