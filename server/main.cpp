#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <csignal>

#include "common/job/bad_input.h"
#include "common/system/exit_status.h"
#include "common/system/transport_names.h"
#include "server/log.h"
#include "server/serve.h"

namespace quarry::server {
namespace {

constexpr int kMostRanks = 4096;

int ranks_for(const std::vector<int>& grid, std::optional<int> ranks) {
  if (grid.empty()) return ranks.value_or(1);
  std::int64_t product = 1;
  for (const int extent : grid) product *= extent;
  if (product != ranks.value_or(product) || product > kMostRanks) {
    throw BadInput(fmt::format("--grid {} has {} ranks; it must match --ranks, which is at most {}",
                               fmt::join(grid, ","), product, kMostRanks));
  }
  return static_cast<int>(product);
}

/// Each group of a split pool keeps a connection, and the usual soft limit is only 1024. Children inherit the limit,
/// and some close every descriptor below it, so it is not raised further than this.
void raise_open_file_limit() {
  constexpr rlim_t kEnough = 1 << 16;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, kEnough));
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

int run(int argc, char** argv) {
  Options options;
  PoolShape shape;
  std::optional<int> ranks;
  CLI::App app("The coordinator of quarry: it keeps jobs and results, and hands tasks to pools.", "quarry-server");
  app.set_version_flag("--version", QUARRY_VERSION);
  app.add_option("--state", options.state, "The folder of the jobs, the blobs and the token")
      ->required()
      ->type_name("DIR");
  app.add_option("--listen", options.listen, "Port 0 picks a free one")->required()->type_name("HOST:PORT");
  auto* certificate =
      app.add_option("--tls-cert", options.tls_certificate, "The certificate chain, in PEM; needed beyond loopback");
  auto* key = app.add_option("--tls-key", options.tls_key, "The certificate's private key, in PEM");
  certificate->type_name("FILE")->needs(key);
  key->type_name("FILE")->needs(certificate);
  app.add_option("--lease-seconds", options.lease_seconds, "The silence after which a pool loses its task")
      ->capture_default_str();
  app.add_option("--config", options.config, "Collections, limits, and pools on demand")->type_name("server.toml");
  app.add_option("--metrics", options.metrics, "Serve counts for Prometheus there, behind the same tokens and TLS")
      ->type_name("HOST:PORT");
  app.add_option("--web", options.web, "Serve the live page there, behind the same tokens and TLS")
      ->type_name("HOST:PORT");
  std::string log_format = "text";
  app.add_option("--log-format", log_format)->check(CLI::IsMember({"text", "json"}))->capture_default_str();
  app.add_flag("--exit-with-stdin", options.exit_with_stdin, "Stop in good order when standard input closes");

  auto* local = app.add_flag("--local-pool")->description("Run a pool on this machine");
  app.add_option("--ranks", ranks, "Its MPI ranks; by default those of --grid, or one")
      ->check(CLI::Range(1, kMostRanks))
      ->needs(local);
  app.add_option("--grid", shape.grid, "Its ranks along X,Y,Z,T")
      ->delimiter(',')
      ->expected(4)
      ->check(CLI::Range(1, kMostRanks))
      ->needs(local);
  app.add_option("--threads", shape.threads, "Its threads for each rank")->check(CLI::Range(1, 4096))->needs(local);
  app.add_option("--device", shape.device, "Its device")
      ->check(CLI::IsMember({"cpu", "cuda"}))
      ->capture_default_str()
      ->needs(local);
  app.add_option("--transport", shape.transport, "How its halos travel")
      ->check(CLI::IsMember(kTransportNames))
      ->needs(local);
  std::string launcher;
  app.add_option("--launcher", launcher, "Starts it in place of mpirun, such as 'srun -n 8'")
      ->needs(local)
      ->needs(certificate)
      ->excludes("--ranks");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kExitDone : kExitBadInput;
  }

  // CLI::Range would let NaN pass.
  const bool lease_is_sound = options.lease_seconds >= 0.1 && options.lease_seconds <= 86400;
  if (!lease_is_sound) throw BadInput("--lease-seconds must be from 0.1 to 86400");
  if (options.state.empty()) throw BadInput("--state must name a folder");
  shape.ranks = ranks_for(shape.grid, ranks);
  shape.launcher = CLI::detail::split_up(launcher);
  if (*local) options.local_pool = shape;

  // Whoever reads the log may be gone before the pool has stopped.
  std::signal(SIGPIPE, SIG_IGN);
  // A write past a limit on the size of files then fails, and is handled like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  raise_open_file_limit();
  start_log(log_format == "json");
  serve(options);
  return kExitDone;
}

}  // namespace
}  // namespace quarry::server

int main(int argc, char** argv) {
  try {
    return quarry::server::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "quarry-server: %s\n", error.what());
    return dynamic_cast<const quarry::BadInput*>(&error) != nullptr ? quarry::kExitBadInput : quarry::kExitFailed;
  }
}
