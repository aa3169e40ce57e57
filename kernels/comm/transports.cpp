#include "kernels/comm/transports.h"

#include <algorithm>

#include "common/system/transport_names.h"
#include "kernels/comm/geometry.h"
#include "kernels/comm/ranks.h"

namespace quarry {
namespace {

std::string& forced_transport() {
  static std::string name = "auto";
  return name;
}

/// Ghost memory that only messages can reach.
class PrivateMemory final : public GhostMemory {
 public:
  explicit PrivateMemory(std::size_t buffer_bytes)
      : GhostMemory(buffer_bytes), buffer_(ghost_buffers() * buffer_bytes) {}

  [[nodiscard]] char* data() const override { return buffer_.as<char>(); }
  [[nodiscard]] char* data_of(int /*rank*/) const override { return nullptr; }

 private:
  Buffer buffer_;
};

}  // namespace

void force_transport(const std::string& name) {
  if (std::ranges::count(kTransportNames, name) == 0) throw std::invalid_argument("there is no transport " + name);
  forced_transport() = name;
}

Transports::Transports(MPI_Comm ranks) : has_one_node_(NodeRanks(ranks).size() == size_of(ranks)) {
  const std::string& forced = forced_transport();
  const bool is_free = forced == "auto" || forced == "direct";
  std::string reason;
  if (is_free) {
    direct_ = start_direct_transport(ranks, reason);
    if (!direct_) note_failure(reason, forced == "direct");
  }
  // NCCL takes seconds to start, and so is left out where no neighbour needs it.
  if (forced == "nccl" || (is_free && device::is_gpu() && !(direct_ && has_one_node_))) {
    network_ = start_nccl(ranks, reason);
    if (!network_) note_failure(reason, forced == "nccl");
  }
  if (network_) return;
  const bool mpi_takes_fields = true_on_all(ranks, mpi_takes_device_memory());
  network_ = start_mpi(ranks, forced == "staged" || !mpi_takes_fields);
}

void Transports::note_failure(const std::string& reason, bool is_forced) {
  if (is_forced) throw TransportUnavailable("--transport " + forced_transport() + " cannot be used: " + reason);
  failures_ += "; " + reason;
}

std::unique_ptr<GhostMemory> Transports::make_memory(std::size_t buffer_bytes) const {
  std::unique_ptr<GhostMemory> shared = direct_ ? direct_->share_memory(buffer_bytes) : nullptr;
  return shared ? std::move(shared) : std::make_unique<PrivateMemory>(buffer_bytes);
}

std::string Transports::description() const {
  if (!direct_) return network_->name() + failures_;
  if (has_one_node_) return direct_->name();
  return direct_->name() + " within a node, and " + network_->name() + " between nodes" + failures_;
}

std::string describe_transports(MPI_Comm ranks) {
  return size_of(ranks) == 1 && forced_transport() == "auto" ? "" : Transports(ranks).description();
}

}  // namespace quarry
