#include "kernels/formats/isolation.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <string>

#include "common/system/exit_status.h"
#include "kernels/formats/hdf5_library.h"

namespace quarry::formats {
namespace {

constexpr char kPieceFollows = 'p';
constexpr char kMessageFollows = 'm';

constexpr const char* kCrashes = "it is so damaged that the HDF5 library crashes or hangs on it";

bool is_isolated = false;
std::function<bool(const std::string&)> survives_file;

void work_in_child(Pipe& pipe, const std::function<void(const ByteSink&)>& work) {
  pipe.read_end.reset();
  const auto send = [&](std::span<const std::byte> bytes) {
    if (!pipe.write_end.write_all(bytes)) ::_exit(kExitFailed);
  };
  // The C library would report a damaged heap on standard error.
  ::dup2(::open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  arm_hang_timer();
  try {
    work([&](std::span<const std::byte> piece) {
      send(std::as_bytes(std::span(&kPieceFollows, 1)));
      send(piece);
      arm_hang_timer();
    });
  } catch (const std::exception& error) {
    const std::string message = kMessageFollows + std::string(error.what());
    send(std::as_bytes(std::span(message)));
  }
}

}  // namespace

void isolate_hdf5_reading() { is_isolated = true; }

bool is_hdf5_reading_isolated() { return is_isolated; }

void vet_hdf5_files(std::function<bool(const std::string&)> survives) { survives_file = std::move(survives); }

void vet_hdf5_file(const std::string& path) {
  if (survives_file && !survives_file(path)) throw hdf5::LibraryError(kCrashes);
}

void arm_hang_timer() {
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  const itimerval limit{.it_interval = {}, .it_value = {.tv_sec = 20, .tv_usec = 0}};
  ::setitimer(ITIMER_PROF, &limit, nullptr);
}

IsolatedReader::IsolatedReader(const std::function<void(const ByteSink&)>& work)
    : child_(ChildProcess::fork([&] { work_in_child(pipe_, work); })) {
  pipe_.write_end.reset();
  ::fcntl(pipe_.read_end.get(), F_SETPIPE_SZ, 1 << 20);
}

void IsolatedReader::read(std::span<std::byte> piece) {
  const auto receive = [&](char& letter) {
    return pipe_.read_end.read_all(std::as_writable_bytes(std::span(&letter, 1)));
  };
  char kind = 0;
  if (receive(kind) && kind == kPieceFollows && pipe_.read_end.read_all(piece)) return;
  if (kind != kMessageFollows) throw hdf5::LibraryError(kCrashes);
  std::string message;
  for (char letter = 0; receive(letter);) message += letter;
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
