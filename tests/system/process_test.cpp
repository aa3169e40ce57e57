#include "common/system/process.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "common/system/descriptor.h"

namespace quarry {
namespace {

CommandResult run_script(const std::string& script) { return run_command({"sh", "-c", script}); }

TEST(RunCommand, KeepsOutputAndErrorsApartHoweverLongTheyAre) {
  const CommandResult result = run_script("head -c 300000 /dev/zero; printf 'first\\nlast\\n\\n' >&2; exit 75");
  EXPECT_EQ(result.output, std::string(300000, 0));
  EXPECT_EQ(result.last_error(), "last");
  EXPECT_EQ(result.end.text(), "exited with status 75");
}

TEST(RunCommand, TellsASignalFromAnExit) {
  const ProcessEnd killed = run_script("kill -KILL $$").end;
  EXPECT_EQ(killed.signal, SIGKILL);
  EXPECT_EQ(killed.status, 128 + SIGKILL);
  EXPECT_EQ(run_script("exit 137").end.signal, 0);
}

TEST(RunCommand, GetsTheStatusThoughSigchldWasIgnored) {
  std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(run_script("exit 3").end.status, 3);
}

TEST(RunCommand, ThrowsForAMissingProgram) { EXPECT_THROW(run_command({"/no/such/program"}), std::system_error); }

TEST(RunCommand, KillsWhatItGivesUp) {
  const CommandResult result = run_command({"sleep", "1000"}, [] { return true; });
  EXPECT_TRUE(result.was_abandoned);
  EXPECT_EQ(result.end.signal, SIGKILL);
}

TEST(ChildProcess, SurvivesAMoveAndEndsWithItsOwner) {
  Pipe output;
  std::optional<ChildProcess> child =
      ChildProcess::spawn({"sleep", "1000"}, {.input = -1, .output = output.write_end.get(), .errors = STDERR_FILENO});
  output.write_end.reset();
  EXPECT_FALSE(child->poll());
  child.reset();
  std::array<std::byte, 1> byte{};
  EXPECT_FALSE(output.read_end.read_all(byte));
}

TEST(ChildProcess, AnExceptionStaysInTheForkedChild) {
  EXPECT_EQ(ChildProcess::fork([] { throw std::runtime_error("in the child"); }).wait().status, 1);
}

}  // namespace
}  // namespace quarry
