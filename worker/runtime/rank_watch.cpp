#include "worker/runtime/rank_watch.h"

#include <fmt/format.h>
#include <netdb.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

#include "common/rpc/address.h"
#include "common/rpc/sha256.h"
#include "worker/runtime/stop_signal.h"

namespace quarry::worker {
namespace {

constexpr double kPulseSeconds = 0.5;
/// This is the default lease time. It holds until the coordinator has told its own.
constexpr double kFirstPatienceSeconds = 60;
/// A busy machine may keep a thread waiting for a second or two.
constexpr double kLeastPatienceSeconds = 5;
/// Slurm answers a rank's death with SIGTERM to the others, and kills them 30 s later. They must free the leases first.
constexpr double kStoppingPatienceSeconds = 15;

std::vector<std::string> hosts_of_ranks(const Communicator& comm) {
  using Name = std::array<char, 256>;
  Name own{};
  host_name().copy(own.data(), own.size() - 1);
  std::vector<Name> names(comm.size());
  MPI_Allgather(own.data(), sizeof(Name), MPI_CHAR, names.data(), sizeof(Name), MPI_CHAR, comm.ranks());
  std::vector<std::string> hosts(names.size());
  std::ranges::transform(names, hosts.begin(), [](const Name& name) { return name.data(); });
  return hosts;
}

sockaddr_in socket_address(in_addr_t host, int port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(host);
  address.sin_port = htons(port);
  return address;
}

/// Binds the socket to a free port, and returns that, or 0 if it cannot.
int bind_free_port(const Descriptor& socket, in_addr_t host) {
  sockaddr_in address = socket_address(host, 0);
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket.get(), generic, size) != 0 || ::getsockname(socket.get(), generic, &size) != 0) return 0;
  return ntohs(address.sin_port);
}

std::optional<sockaddr_in> resolve_host(const std::string& host, int port) {
  addrinfo hints{};
  hints.ai_family = AF_INET;
  hints.ai_socktype = SOCK_DGRAM;
  addrinfo* found = nullptr;
  if (::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) return std::nullopt;
  sockaddr_in address{};
  std::memcpy(&address, found->ai_addr, sizeof address);
  ::freeaddrinfo(found);
  return address;
}

}  // namespace

RankWatch::RankWatch(const Communicator& comm, Alarm alarm)
    : rank_(comm.rank()), alarm_(std::move(alarm)), patience_(kFirstPatienceSeconds) {
  if (comm.size() == 1) return;
  const std::vector<std::string> hosts = hosts_of_ranks(comm);
  const bool is_one_host = std::ranges::count(hosts, hosts.front()) == comm.size();
  socket_.reset(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int own_port = bind_free_port(socket_, is_one_host ? INADDR_LOOPBACK : INADDR_ANY);
  const int port = comm.maximum(comm.leads() ? own_port : 0);
  comm.share(random_hex(secret_.size() / 2)).copy(secret_.data(), secret_.size());

  if (comm.leads()) {
    for (int rank = 1; rank < comm.size(); ++rank) peers_.push_back({rank, hosts[rank]});
  } else {
    const bool is_here = hosts[rank_] == hosts.front();
    peers_.push_back(
        {0, hosts.front(), is_here ? socket_address(INADDR_LOOPBACK, port) : resolve_host(hosts.front(), port)});
  }
  thread_ = std::jthread([this](const std::stop_token& done) { watch(done); });
}

void RankWatch::set_patience(double seconds) { patience_ = std::max(seconds, kLeastPatienceSeconds); }

void RankWatch::watch(const std::stop_token& done) {
  using Clock = std::chrono::steady_clock;
  // On Linux this wakes poll(), also for a socket that is not connected.
  const std::stop_callback wake(done, [this] { ::shutdown(socket_.get(), SHUT_RD); });
  while (!done.stop_requested()) {
    for (const Peer& peer : peers_) send_pulse(peer);
    const Clock::time_point start = Clock::now();
    double waited = 0;
    while (waited < kPulseSeconds && !done.stop_requested()) {
      pollfd input{socket_.get(), POLLIN, 0};
      ::poll(&input, 1, 1 + static_cast<int>(1000 * (kPulseSeconds - waited)));
      receive_pulses();
      waited = std::chrono::duration<double>(Clock::now() - start).count();
    }
    // If the wait took much longer, this process was suspended, and the others probably were too.
    count_silence(std::min(waited, 2 * kPulseSeconds));
  }
}

void RankWatch::send_pulse(const Peer& peer) const {
  if (!peer.address) return;
  const Pulse pulse{secret_, rank_, stop_signal().stop_requested() ? 1 : 0, patience_};
  ::sendto(socket_.get(), &pulse, sizeof pulse, 0, reinterpret_cast<const sockaddr*>(&*peer.address),
           sizeof(sockaddr_in));
}

void RankWatch::receive_pulses() {
  // The number is bounded, so that a flood cannot keep this thread from sending.
  for (std::size_t count = 0; count <= peers_.size(); ++count) {
    Pulse pulse{};
    sockaddr_in sender{};
    socklen_t size = sizeof sender;
    const ssize_t bytes =
        ::recvfrom(socket_.get(), &pulse, sizeof pulse, 0, reinterpret_cast<sockaddr*>(&sender), &size);
    if (bytes < 0) return;
    if (bytes != sizeof pulse || pulse.secret != secret_) continue;
    const auto peer = std::ranges::lower_bound(peers_, pulse.rank, {}, &Peer::rank);
    if (peer == peers_.end() || peer->rank != pulse.rank) continue;
    peer->silence = 0;
    peer->has_been_heard = true;
    if (pulse.is_stopping != 0) raise_stop_signal();
    if (pulse.rank == 0) patience_ = pulse.patience;
    if (peer->address) continue;
    peer->address = sender;
    send_pulse(*peer);
  }
}

void RankWatch::count_silence(double seconds) {
  const double patience =
      stop_signal().stop_requested() ? std::min(patience_.load(), kStoppingPatienceSeconds) : patience_.load();
  for (Peer& peer : peers_) {
    peer.silence += seconds;
    if (peer.silence <= patience) continue;
    if (peer.has_been_heard) {
      alarm_(
          fmt::format("rank {} on {} has died or is frozen: it was silent for {:g} s", peer.rank, peer.host, patience));
    } else if (rank_ == 0 && !std::exchange(has_warned_, true)) {
      spdlog::warn("no UDP datagram comes from rank {} on {}, so the pool would hang if that rank froze", peer.rank,
                   peer.host);
    }
  }
}

}  // namespace quarry::worker
