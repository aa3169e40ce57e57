// Finds a rank that has died or is frozen, whatever call the other ranks are waiting in.
//
// A thread of each rank trades a UDP datagram with one of the leader twice a second. It cannot use MPI, which only the
// main thread may call. The threads never wait for the computation, so a long kernel or an absent coordinator is no
// silence. Each counts only the time in which it ran itself, so neither is the suspension of a whole job.
#pragma once

#include <netinet/in.h>

#include <array>
#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "common/system/descriptor.h"
#include "worker/runtime/communicator.h"

namespace quarry::worker {

/// The leader watches every other rank, and they watch the leader. A rank that has never been heard, as behind a
/// firewall, is not watched. The datagrams also pass a stop signal on, so that one rank's stops every group.
class RankWatch {
 public:
  /// It is called on the watch's thread, with a message that names the silent rank, and must end the process.
  using Alarm = std::function<void(const std::string&)>;

  /// Collective. All ranks must pass a barrier before any destroys its watch, or its end would raise the alarm.
  RankWatch(const Communicator& comm, Alarm alarm);

  /// Sets the silence that raises the alarm, but to no less than a few seconds. The leader's holds for all ranks.
  void set_patience(double seconds);

 private:
  struct Pulse {
    /// It is drawn for each pool, so that no other sender is believed.
    std::array<char, 16> secret;
    int rank;
    int is_stopping;
    double patience;
  };

  struct Peer {
    int rank;
    std::string host;
    std::optional<sockaddr_in> address{};
    bool has_been_heard = false;
    double silence = 0;
  };

  void watch(const std::stop_token& done);
  void send_pulse(const Peer& peer) const;
  void receive_pulses();
  /// Counts so many more seconds of silence for each peer, and raises the alarm if that is too long.
  void count_silence(double seconds);

  int rank_;
  Alarm alarm_;
  std::array<char, 16> secret_{};
  std::atomic<double> patience_;
  Descriptor socket_;
  std::vector<Peer> peers_;
  bool has_warned_ = false;
  std::jthread thread_;
};

}  // namespace quarry::worker
