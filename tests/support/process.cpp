#include "tests/support/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

namespace quarry::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

bool comes_true(const std::function<bool()>& condition, std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + kSlowness * patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

int checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  return result;
}

}  // namespace

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

std::string program(const std::string& name) {
  if (const char* folder = std::getenv("QUARRY_BIN_DIR")) return fs::absolute(folder) / name;
  return fs::canonical(fs::read_symlink("/proc/self/exe").parent_path() / "../../bin") / name;
}

void await(const std::string& what, const std::function<bool()>& condition) {
  if (!comes_true(condition, 60s)) throw std::runtime_error("waited in vain for " + what);
}

Process::Process(const Words& command) : name_(fmt::to_string(fmt::join(command, " "))) {
  // On a busy machine, ranks that spin starve the ranks that they wait for.
  Words words = Words{"/usr/bin/env",
                      "-uQUARRY_SERVER",
                      "-uQUARRY_TOKEN_FILE",
                      "-uQUARRY_CA_FILE",
                      "-uQUARRY_PROFILE",
                      "XDG_CONFIG_HOME=" + folder_.path().string(),
                      "OMPI_MCA_mpi_yield_when_idle=1"} +
                command;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  std::array<int, 2> input{};
  checked(pipe2(input.data(), O_CLOEXEC));
  stdin_ = input[1];
  const auto create = [&](const char* name) {
    return checked(open((folder_ / name).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  };
  const std::array standard{input[0], create("out"), create("err")};
  pid_ = checked(fork());
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (int place = 0; place < 3; ++place) dup2(standard[place], place);
    execv(arguments[0], arguments.data());
    _exit(127);
  }
  for (const int descriptor : standard) close(descriptor);
}

Process::~Process() {
  signal(SIGTERM);
  if (!comes_true([&] { return !is_running(); }, 5s)) {
    signal(SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close_stdin();
}

void Process::signal(int number) {
  if (is_running()) kill(pid_, number);
}

void Process::close_stdin() {
  if (stdin_ >= 0) close(std::exchange(stdin_, -1));
}

bool Process::is_running() {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

int Process::wait() {
  if (!comes_true([&] { return !is_running(); }, 120s)) {
    throw std::runtime_error(fmt::format("{} has not ended; it said:\n{}", name_, err()));
  }
  return *status_;
}

Outcome run(const Words& command) {
  Process process(command);
  const int status = process.wait();
  return {status, process.out(), process.err()};
}

std::vector<pid_t> processes_using(const fs::path& folder, const std::string& name) {
  std::vector<pid_t> found;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const pid_t pid = std::atoi(entry.path().filename().c_str());
    const std::string line = pid > 0 ? contents_of(entry.path() / "cmdline") : "";
    if (line.find(folder.string()) == std::string::npos) continue;
    if (name.empty() || fs::path(line.substr(0, line.find('\0'))).filename() == name) found.push_back(pid);
  }
  return found;
}

Server::Server(const fs::path& state, const Words& options, const std::string& listen, const std::string& executable)
    : Process(Words{executable, "--state", state, "--listen", listen} + options), token_file_(state / "token") {
  await("the server to listen", [&] { return out().ends_with('\n') || !is_running(); });
  constexpr std::string_view kReady = "listening on ";
  const std::string line = out();
  if (!line.starts_with(kReady)) throw std::runtime_error("the server did not start: " + err());
  address_ = line.substr(kReady.size(), line.size() - kReady.size() - 1);
}

}  // namespace quarry::test
