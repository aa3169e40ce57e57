#include "client/commands/options.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <iomanip>
#include <sstream>

#include "common/job/bad_input.h"
#include "tests/support/temp_folder.h"

namespace quarry::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CommandLine : public ::testing::Test {
 protected:
  CommandLine() {
    for (const char* name : {"QUARRY_SERVER", "QUARRY_TOKEN_FILE", "QUARRY_CA_FILE"}) ::unsetenv(name);
  }
};

Options parsed(const std::string& line) {
  std::istringstream words(line);
  std::vector<std::string> arguments;
  for (std::string word; words >> std::quoted(word, '\'');) arguments.push_back(word);
  return parse_options(arguments);
}

std::string refusal(const std::string& line) {
  try {
    parsed(line);
  } catch (const BadInput& error) {
    return error.what();
  }
  return "accepted";
}

TEST_F(CommandLine, TheLastValueWinsButSetAccumulates) {
  const Options options =
      parsed("run --set a=[1,2] job.toml --threads 1 --json --threads=010 --set b=2 --out x --out y --json");
  EXPECT_EQ(options.command, "run");
  EXPECT_EQ(options.subject, "job.toml");
  EXPECT_EQ(options.pool.threads, 10);
  EXPECT_EQ(options.out, "y");
  EXPECT_TRUE(options.json);
  EXPECT_THAT(options.overrides, ElementsAre("a=[1,2]", "b=2"));
}

TEST_F(CommandLine, AGridImpliesItsRanks) {
  const Options options = parsed("run job.toml --grid 1,2,1,3 --device CPU");
  EXPECT_EQ(options.pool.ranks, 6);
  EXPECT_THAT(options.pool.grid, ElementsAre(1, 2, 1, 3));
  EXPECT_EQ(options.pool.device, Device::kCpu);
  EXPECT_THAT(refusal("run job.toml --grid 1,2,1,3 --ranks 4"), HasSubstr("makes 6 ranks"));
}

TEST_F(CommandLine, RangesIncludeBothEnds) {
  EXPECT_EQ(parsed("fetch id --configurations 10-20").configurations, (IndexRange{10, 21}));
  EXPECT_EQ(parsed("fetch id --configurations 7").configurations, (IndexRange{7, 8}));
  EXPECT_EQ(parsed("fetch id --configurations 7-").configurations, (IndexRange{.first = 7}));
  EXPECT_EQ(parsed("fetch id --configurations all").configurations, kAllIndices);
  EXPECT_EQ(parsed("fetch id --configurations none").configurations, kNoIndices);
}

TEST_F(CommandLine, ABadValueIsRefusedWithItsOption) {
  for (const std::string option :
       {"--ranks 0", "--ranks 2.5", "--ranks 99999999999", "--threads -1", "--grid 1,2,2", "--grid 1,,2,2",
        "--grid 4096,4096,4096,4096", "--device gpu", "--configurations 5-2", "--configurations 1:3"}) {
    EXPECT_THAT(refusal("run job.toml " + option), HasSubstr(option));
  }
  EXPECT_THAT(refusal("run job.toml --out --json"), HasSubstr("--out needs a value"));
  EXPECT_THROW(parse_options({"run", "job.toml", "--server", ""}), BadInput);
}

TEST_F(CommandLine, OptionsOutrankTheEnvironment) {
  ::setenv("QUARRY_SERVER", "localhost:1", 1);
  ::setenv("QUARRY_TOKEN_FILE", "token", 1);
  const Options options = parsed("status --server localhost:2");
  EXPECT_EQ(options.endpoint.server, "localhost:2");
  EXPECT_EQ(options.endpoint.token_file, "token");
  EXPECT_EQ(parsed("pools").endpoint.server, "localhost:1");
}

TEST_F(CommandLine, AnOptionThatWouldDoNothingIsRefused) {
  EXPECT_THAT(refusal("run job.toml --server localhost:1 --ranks 2"), HasSubstr("cannot go with --server"));
  EXPECT_THAT(refusal("run job.toml --token-file token"), HasSubstr("needs --server"));
  EXPECT_THAT(refusal("submit job.toml --out x"), HasSubstr("--out: unknown option"));
  ::setenv("QUARRY_SERVER", "localhost:1", 1);
  EXPECT_THAT(refusal("run job.toml --device cpu"), HasSubstr("cannot go with QUARRY_SERVER"));
  EXPECT_EQ(refusal("bench --ranks 2"), "accepted");
}

TEST_F(CommandLine, FormsOfOutputThatContradictEachOtherAreRefused) {
  EXPECT_THAT(refusal("results out --csv --json"), HasSubstr("--csv cannot go with --json"));
  EXPECT_THAT(refusal("results out --summary"), HasSubstr("needs --csv"));
  EXPECT_THAT(refusal("results out --json --observable pion"), HasSubstr("cannot go with --json"));
  EXPECT_THAT(refusal("results out --drop -1"), HasSubstr("--drop -1"));
  EXPECT_THAT(refusal("plot out --format pdf"), HasSubstr("expected svg or png"));
}

TEST_F(CommandLine, AMisspellingGetsASuggestion) {
  EXPECT_THAT(refusal("run job.toml --rank 2"), HasSubstr("did you mean \"ranks\"?"));
  EXPECT_THAT(refusal("stauts"), HasSubstr("did you mean \"status\"?"));
}

TEST_F(CommandLine, ACommandTakesOneSubject) {
  EXPECT_THAT(refusal(""), HasSubstr("a command is needed"));
  EXPECT_THAT(refusal("run"), HasSubstr("JOB.toml"));
  EXPECT_THAT(refusal("run a.toml b.toml"), HasSubstr("b.toml"));
  EXPECT_EQ(parsed("results results").subject, "results");
  EXPECT_EQ(parsed("results run").subject, "run");
}

TEST_F(CommandLine, HelpIsForTheCommandAtHand) {
  EXPECT_THAT(parsed("--help").help, HasSubstr("quarry run job.toml"));
  EXPECT_THAT(parsed("run --help").help, HasSubstr("--grid"));
  EXPECT_EQ(parsed("--version").help, "quarry " QUARRY_VERSION "\n");
}

TEST_F(CommandLine, TheExamplesOfEveryCommandAreAccepted) {
  const test::TempFolder folder;
  std::filesystem::create_directory(folder / "quarry");
  for (const char* name : {"quarry/default.toml", "quarry/cluster.toml"}) {
    folder.write(name, "server = 'localhost:7400'\ntoken_file = 'token'\n");
  }
  ::setenv("XDG_CONFIG_HOME", folder.path().c_str(), 1);
  const std::string overview = parsed("--help").help;
  std::istringstream commands(overview.substr(overview.find("Commands:")));
  int examples = 0;
  std::string line;
  for (std::getline(commands, line); std::getline(commands, line) && !line.empty();) {
    if (line.starts_with("   ")) continue;
    std::istringstream help(parsed(line.substr(0, line.find(' ', 2)) + " --help").help);
    for (std::string example; std::getline(help, example);) {
      // Newer releases of CLI11 drop the indentation, and the word before the usage.
      example.erase(0, example.find_first_not_of(' '));
      if (!example.starts_with("quarry ") || example.find("[OPTIONS]") != std::string::npos) continue;
      EXPECT_EQ(refusal(example.substr(7, example.find(" >") - 7)), "accepted") << example;
      ++examples;
    }
  }
  ::unsetenv("XDG_CONFIG_HOME");
  EXPECT_GE(examples, 25);
}

}  // namespace
}  // namespace quarry::client
