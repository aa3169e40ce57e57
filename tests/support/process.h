// Real programs under test.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/temp_folder.h"

namespace quarry::test {

/// The factor on every deadline, since sanitized programs are slow.
#ifdef __SANITIZE_ADDRESS__
inline constexpr int kSlowness = 10;
#else
inline constexpr int kSlowness = 1;
#endif

using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more);

/// One of quarry's programs, in QUARRY_BIN_DIR or else in the test's own build.
std::string program(const std::string& name);

/// Returns once the condition holds. Throws, naming `what`, if it has not within a minute.
void await(const std::string& what, const std::function<bool()>& condition);

/// A child that is ended with this object, or with the test. It sees none of the user's QUARRY_ settings.
class Process {
 public:
  explicit Process(const Words& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number);
  void close_stdin();
  bool is_running();
  /// The exit status, or 128 and the signal's number.
  int wait();

  /// So far.
  [[nodiscard]] std::string out() const { return contents_of(folder_ / "out"); }
  [[nodiscard]] std::string err() const { return contents_of(folder_ / "err"); }

 private:
  TempFolder folder_;
  std::string name_;
  pid_t pid_ = 0;
  int stdin_ = -1;
  std::optional<int> status_;
};

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

Outcome run(const Words& command);

/// The living processes with an argument inside the folder. If `name` is given, only those of that program.
std::vector<pid_t> processes_using(const std::filesystem::path& folder, const std::string& name = {});

/// A quarry-server that is ready for calls.
class Server : public Process {
 public:
  explicit Server(const std::filesystem::path& state, const Words& options = {},
                  const std::string& listen = "127.0.0.1:0", const std::string& executable = program("quarry-server"));

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] const std::filesystem::path& token_file() const { return token_file_; }
  /// What a client or a worker needs to reach it.
  [[nodiscard]] Words access() const { return {"--server", address_, "--token-file", token_file_}; }

 private:
  std::filesystem::path token_file_;
  std::string address_;
};

}  // namespace quarry::test
