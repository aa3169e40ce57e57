// The ways in which a halo reaches another rank. All calls are collective.
#pragma once

#include <mpi.h>

#include <memory>
#include <string>
#include <vector>

#include "kernels/device/buffer.h"

namespace quarry {

/// A GPU has two buffers for ghosts and takes them in turn, so a neighbour may write the next halo without asking. For
/// a CPU, asking costs less than a second buffer in its caches.
inline int ghost_buffers() { return device::is_gpu() ? 2 : 1; }

/// The memory for one lattice's ghosts.
class GhostMemory {
 public:
  explicit GhostMemory(std::size_t buffer_bytes) : buffer_bytes_(buffer_bytes) {}
  GhostMemory(const GhostMemory&) = delete;
  GhostMemory& operator=(const GhostMemory&) = delete;
  virtual ~GhostMemory() = default;

  [[nodiscard]] std::size_t buffer_bytes() const { return buffer_bytes_; }
  /// This rank's own.
  [[nodiscard]] virtual char* data() const = 0;
  /// That of any rank, or null if this rank cannot write to it.
  [[nodiscard]] virtual char* data_of(int rank) const = 0;

  /// These are made on first use, each as large as one buffer: where messages are gathered for ranks that cannot be
  /// written to, and the host's copies of outgoing and incoming messages.
  char* outbox() { return made(outbox_, device::Memory::device); }
  char* host_outbox() { return made(host_outbox_, device::Memory::pinned_host); }
  char* host_inbox() { return made(host_inbox_, device::Memory::pinned_host); }

 private:
  char* made(Buffer& buffer, device::Memory memory) const {
    if (buffer.data() == nullptr) buffer = Buffer(buffer_bytes_, memory);
    return buffer.as<char>();
  }

  std::size_t buffer_bytes_;
  Buffer outbox_, host_outbox_, host_inbox_;
};

/// One message, or one chunk of it. It has the same tag and offset at both ends.
struct HaloMessage {
  [[nodiscard]] char* ghosts() const { return memory->data() + buffer * memory->buffer_bytes() + offset; }

  int rank, tag, chunk;
  GhostMemory* memory;
  int buffer;
  std::size_t offset, bytes;
};

/// Both lists are sorted by chunk, and then by tag.
struct HaloMessages {
  std::vector<HaloMessage> sends, receives;
};

/// One transport's part in an exchange. It is made once and run many times, with the calls in this order.
class Exchange {
 public:
  virtual ~Exchange() = default;

  /// Returns when the receivers' ghosts may be overwritten.
  virtual void await_receivers() {}
  /// The messages have been gathered, or on a GPU will be when the current stream gets here.
  virtual void send() = 0;
  /// Lets messages advance, and says whether all have arrived.
  virtual bool poll() { return true; }
  /// Kernels that are called after it may read the chunk. It is called for every chunk in turn.
  virtual void await(int chunk) = 0;
};

class Transport {
 public:
  virtual ~Transport() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  virtual std::unique_ptr<Exchange> plan(const HaloMessages& messages) = 0;
};

/// Within a node, the gathering kernel writes straight into the receiver's ghosts, and only a signal follows.
class DirectTransport : public Transport {
 public:
  /// Null on all ranks if any of them cannot have it.
  virtual std::unique_ptr<GhostMemory> share_memory(std::size_t buffer_bytes) = 0;
};

// Each of these returns null on all ranks if it cannot start on one of them, and says why in `reason`.

/// An MPI shared window between CPUs, or CUDA IPC between GPUs.
std::unique_ptr<DirectTransport> start_direct_transport(MPI_Comm ranks, std::string& reason);
/// For GPUs, if the library can be loaded.
std::unique_ptr<Transport> start_nccl(MPI_Comm ranks, std::string& reason);
/// Persistent requests. It always starts. If it is staged, messages pass through the host's memory.
std::unique_ptr<Transport> start_mpi(MPI_Comm ranks, bool is_staged);

}  // namespace quarry
