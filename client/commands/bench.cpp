#include <fmt/format.h>

#include "client/commands/commands.h"
#include "client/service/child.h"
#include "proto/rpc/launch.h"

namespace quarry::client {

ExitStatus run_bench(const Options& options) {
  const std::filesystem::path program =
      sibling_program(uses_gpu(options.pool.device) ? "quarry-bench-cuda" : "quarry-bench");
  if (!std::filesystem::exists(program)) throw std::runtime_error(program.string() + " is not installed");
  std::vector<std::string> words = mpi_command(options.pool.ranks, program);
  const std::vector<std::string> shape = shape_words(options.pool);
  words.insert(words.end(), shape.begin(), shape.end());
  if (!options.lattice.empty()) {
    words.insert(words.end(), {"--lattice", fmt::format("{}", fmt::join(options.lattice, ","))});
  }
  if (options.only) words.insert(words.end(), {"--only", *options.only});
  if (options.json) words.emplace_back("--json");
  become(words);
}

}  // namespace quarry::client
