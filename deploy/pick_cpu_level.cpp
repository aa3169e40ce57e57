// Stands in for quarry-worker or quarry-bench, and becomes the build of it that suits this processor.
// The process stays the same, so MPI's launcher and its signals reach the real program.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "common/system/launch.h"

namespace {

const char* cpu_level() {
  const char* chosen = std::getenv("QUARRY_CPU_LEVEL");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return __builtin_cpu_supports("x86-64-v3") ? "x86-64-v3" : "x86-64";
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const auto program = (quarry::sibling_program("../libexec/quarry") / cpu_level() / QUARRY_PROGRAM).lexically_normal();
  execv(program.c_str(), argv);
  std::perror(program.c_str());
  return 2;
}
