// Picks the transports of a set of ranks. Collective.
#pragma once

#include <stdexcept>
#include <string>

#include "kernels/comm/transport.h"

namespace quarry {

/// The choice that later lattices use, which must be the same on all their ranks. It is one of kTransportNames.
void force_transport(const std::string& name);

/// The transport that was forced cannot run. All ranks throw it.
class TransportUnavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Neighbours on a node get the direct transport. The others get NCCL, or else MPI. One that fails to start gives way
/// to the next.
class Transports {
 public:
  explicit Transports(MPI_Comm ranks);

  /// Null if it does not run.
  [[nodiscard]] DirectTransport* direct() const { return direct_.get(); }
  [[nodiscard]] Transport& network() const { return *network_; }

  /// Ghost memory that a node's ranks share, if they can.
  [[nodiscard]] std::unique_ptr<GhostMemory> make_memory(std::size_t buffer_bytes) const;

  /// Says which transports run, and why a faster one does not.
  [[nodiscard]] std::string description() const;

 private:
  void note_failure(const std::string& reason, bool is_forced);

  bool has_one_node_;
  std::unique_ptr<DirectTransport> direct_;
  std::unique_ptr<Transport> network_;
  std::string failures_;
};

/// Tries the transports, and returns their description. A lone rank has nothing to try, unless a transport is forced.
std::string describe_transports(MPI_Comm ranks);

}  // namespace quarry
