#include "server/serve.h"

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <array>

#include "common/job/bad_input.h"
#include "common/rpc/address.h"
#include "common/rpc/credentials.h"
#include "server/config.h"
#include "server/pools/local_pool.h"
#include "server/pools/on_demand.h"
#include "server/services/listener.h"
#include "server/web/metrics.h"
#include "server/web/page.h"

namespace quarry::server {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

std::optional<TlsIdentity> tls_for(const Options& options, const Address& address) {
  if (!options.tls_certificate.empty()) {
    return TlsIdentity{read_pem(options.tls_certificate, "CERTIFICATE"), read_pem(options.tls_key, "PRIVATE KEY")};
  }
  if (address.is_loopback()) return std::nullopt;
  throw BadInput(fmt::format("{} is not loopback, so tokens would cross a network; give --tls-cert and --tls-key",
                             address.text()));
}

void make_state_folder(const std::filesystem::path& state) {
  try {
    make_folder(state);
  } catch (const std::system_error& error) {
    throw BadInput(fmt::format("{}: cannot make the folder for --state: {}", state.string(), error.code().message()));
  }
}

/// All that happens on the main thread: signals, standard input, the lease timer and the local pool.
class Supervisor {
 public:
  Supervisor(Coordinator& coordinator, Seconds lease) : coordinator_(coordinator), lease_(lease) {
    coordinator_.keep_reserve();
    signals_.async_wait([this](error_code /*error*/, int /*signal*/) { stop(); });
    await_tick();
  }

  void start_pool(const PoolShape& shape, const Endpoint& server) { pool_.emplace(io_, coordinator_, shape, server); }

  void stop_with_stdin() {
    input_.assign(STDIN_FILENO);
    await_input();
  }

  void run() {
    while (!io_.stopped()) {
      try {
        io_.run();
      } catch (const std::runtime_error& error) {
        // An error such as a full disk leaves the state unchanged, and the next tick tries again.
        spdlog::error("{}", error.what());
      }
    }
  }

 private:
  void stop() {
    if (pool_) {
      pool_->stop([this] { io_.stop(); });
    } else {
      io_.stop();
    }
  }

  // Asio's own read would make the descriptor non-blocking for all who share it.
  void await_input() {
    input_.async_wait(asio::posix::stream_descriptor::wait_read, [this](error_code error) {
      std::array<char, 4096> ignored{};
      if (!error && read(STDIN_FILENO, ignored.data(), ignored.size()) > 0) {
        await_input();
      } else {
        stop();
      }
    });
  }

  void await_tick() {
    ticks_.expires_after(std::chrono::duration_cast<Time::duration>(lease_ / 10));
    ticks_.async_wait([this](error_code /*error*/) {
      const bool was_suspended = std::chrono::steady_clock::now() - ticks_.expiry() > lease_ / 2;
      await_tick();
      if (was_suspended) coordinator_.renew_leases();
      for (const std::string& id : coordinator_.expire_leases()) {
        if (pool_) pool_->replace(id);
      }
      // If the disk stalls, this waits too, and the next tick is late.
      coordinator_.keep_reserve();
    });
  }

  Coordinator& coordinator_;
  Seconds lease_;
  asio::io_context io_;
  asio::signal_set signals_{io_, SIGINT, SIGTERM};
  asio::steady_timer ticks_{io_};
  asio::posix::stream_descriptor input_{io_};
  std::optional<LocalPool> pool_;
};

}  // namespace

void serve(const Options& options) {
  const Address address = Address::parse(options.listen);
  const std::optional<TlsIdentity> tls = tls_for(options, address);
  const auto page_address = options.web.empty() ? std::nullopt : std::optional(Address::parse(options.web));
  const std::optional<TlsIdentity> page_tls = page_address ? tls_for(options, *page_address) : std::nullopt;
  const auto metrics_address = options.metrics.empty() ? std::nullopt : std::optional(Address::parse(options.metrics));
  const std::optional<TlsIdentity> metrics_tls = metrics_address ? tls_for(options, *metrics_address) : std::nullopt;
  const Config config = read_config(options.config);
  const std::vector<PoolRecipe> recipes = read_recipes(config.pools, config.folder);
  Collections collections(config.collections);
  const Timing timing{.lease = Seconds(options.lease_seconds)};
  const Clock clock = std::chrono::steady_clock::now;

  make_state_folder(options.state);
  // Opening the state writes to it, so the reserve is freed first in case the disk is full.
  std::error_code absent;
  std::filesystem::remove(options.state / "blobs" / Reserve::kName, absent);
  // The store opens first, since its lock guards the whole folder.
  Store store(options.state / "state.db");
  BlobStore blobs(options.state / "blobs", clock, std::move(collections));
  const Token token(options.state / "token");
  Coordinator coordinator(store, blobs, timing, clock, config.limits);
  Gate gate(token, coordinator, config.limits, clock);
  std::optional<web::Metrics> metrics;
  if (metrics_address) metrics.emplace(gate, coordinator, options.state, *metrics_address, metrics_tls);

  Supervisor supervisor(coordinator, timing.lease);
  const Listener listener({gate, coordinator, blobs}, address, tls, options.local_pool.has_value());
  std::optional<web::Page> page;
  if (page_address) page.emplace(gate, coordinator, *page_address, page_tls);
  if (options.local_pool) {
    Endpoint server{listener.address_for_local_pool().text(), options.state / "token", {}};
    if (!options.local_pool->launcher.empty()) {
      server = {Address{host_name(), listener.address().port}.text(), server.token_file, options.tls_certificate};
    }
    supervisor.start_pool(*options.local_pool, server);
  }
  const PoolsOnDemand on_demand(coordinator, recipes);
  if (options.exit_with_stdin) supervisor.stop_with_stdin();
  fmt::print("listening on {}\n", listener.address().text());
  if (page) fmt::print("the page is at {}\n", page->url());
  std::fflush(stdout);
  supervisor.run();
}

}  // namespace quarry::server
