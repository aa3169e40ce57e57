// What the end-to-end tests share: jobs, the client's commands, and their JSON.
#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <string>

#include "tests/support/process.h"

namespace quarry::test {

using Json = nlohmann::json;

inline constexpr const char* kShortJob = R"(
name = "short"
[generate]
lattice = [4, 4, 4, 8]
beta = 5.7
start = "hot"
thermalize = 4
configurations = 3
separation = 2
[[step]]
kind = "plaquette"
[[step]]
kind = "invert"
fermion = { action = "staggered", mass = 0.5 }
)";

/// Long enough to be caught in mid-chain. Metropolis has the most to restore: a tuned step and an acceptance.
inline constexpr const char* kLongJob = R"(
name = "long"
[generate]
lattice = [8, 8, 8, 8]
beta = 5.7
algorithm = "metropolis"
hits = 4
overrelaxation = 2
thermalize = 4
configurations = 12
separation = 3
streams = 2
[[step]]
kind = "plaquette"
[[step]]
kind = "wilson_loops"
)";
inline constexpr int kLongJobConfigurations = 24;

inline Words quarry_command(const Words& arguments) { return Words{program("quarry")} + arguments + Words{"--json"}; }

/// Runs on this machine, in the same way whatever the machine has.
inline Words local_run(const std::string& job, const std::string& out, const Words& options = {}) {
  return quarry_command(Words{"run", job, "--out", out, "--device", "cpu", "--threads", "1"} + options);
}

/// The output of a command that must succeed.
inline Json json_of(const Words& command) {
  const Outcome outcome = run(command);
  if (outcome.status != 0) throw std::runtime_error("status " + std::to_string(outcome.status) + ": " + outcome.err);
  return Json::parse(outcome.out);
}

/// Every configuration's digest and observables: all that must not depend on how a job ran.
inline Json bits_of(const Json& results) {
  Json configurations = results.at("configurations");
  for (Json& configuration : configurations) {
    EXPECT_TRUE(configuration.at("digest").is_string());
    configuration.erase("seconds");
  }
  return configurations;
}

inline Json undisturbed(const std::string& job) {
  const TempFolder folder;
  return bits_of(json_of(local_run(folder.write("job.toml", job), folder / "out")));
}

inline const Json& undisturbed_long_job() {
  static const Json bits = undisturbed(kLongJob);
  EXPECT_EQ(bits.size(), kLongJobConfigurations);
  return bits;
}

}  // namespace quarry::test
