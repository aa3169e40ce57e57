#include "kernels/comm/halo_exchanger.h"

#include <omp.h>

#include <algorithm>
#include <stdexcept>

namespace quarry {
namespace {

/// Ghost arrays start on multiples of this.
constexpr std::size_t kGhostAlignment = 512;
/// A shorter message is sent whole, since its latency would outweigh what its chunks could hide.
constexpr std::size_t kMinChunkedBytesOnCpu = 16 << 10;
constexpr std::size_t kMinChunkedBytesOnGpu = 512 << 10;

std::size_t aligned(std::size_t bytes) { return (bytes + kGhostAlignment - 1) / kGhostAlignment * kGhostAlignment; }
std::size_t end_of(const HaloRead& read) {
  return aligned(read.offset + read.ghosts.plan->packs() * read.ghosts.pack_bytes());
}

/// The chunks of one message, without their rank.
std::vector<HaloMessage> chunks_of(const HaloRead& read, const GhostPlan::Range& packs, int buffer, bool may_chunk,
                                   int& next_tag) {
  const std::size_t pack_bytes = read.ghosts.pack_bytes();
  const std::size_t least = device::is_gpu() ? kMinChunkedBytesOnGpu : kMinChunkedBytesOnCpu;
  const bool is_chunked = may_chunk && (packs.ends.back() - packs.first) * pack_bytes >= least;
  std::vector<HaloMessage> chunks;
  unsigned first = packs.first;
  for (int chunk = 0; chunk < kChunks; ++chunk) {
    // A GPU sends all whole messages at once, since each chunk costs it launches.
    const bool waits = is_chunked || (!device::is_gpu() && packs.ends[chunk] == packs.first);
    const unsigned end = waits ? packs.ends[chunk] : packs.ends.back();
    if (end == first) continue;
    chunks.push_back(
        {0, next_tag++, chunk, read.memory, buffer, read.offset + first * pack_bytes, (end - first) * pack_bytes});
    first = end;
  }
  return chunks;
}

/// The messages of one exchange, by the transport that carries them.
struct Routes {
  /// Returns where the read's messages are to be gathered.
  GhostDestinations add(const HaloRead& read, int buffer, bool may_chunk) {
    GhostMemory& memory = *read.memory;
    const std::vector<GhostPlan::Message>& messages = read.ghosts.plan->messages;
    GhostDestinations destinations{};
    destinations[messages.size()] = read.ghosts.data;
    for (std::size_t i = 0; i < messages.size(); ++i) {
      char* const receiver = memory.data_of(messages[i].to_rank);
      const bool comes_directly = memory.data_of(messages[i].from_rank) != nullptr;
      destinations[i] =
          (receiver != nullptr ? receiver + buffer * memory.buffer_bytes() : memory.outbox()) + read.offset;
      for (HaloMessage chunk : chunks_of(read, messages[i].packs, buffer, may_chunk, next_tag)) {
        chunk.rank = messages[i].to_rank;
        (receiver != nullptr ? direct : network).sends.push_back(chunk);
        chunk.rank = messages[i].from_rank;
        (comes_directly ? direct : network).receives.push_back(chunk);
      }
    }
    return destinations;
  }

  HaloMessages direct, network;
  int next_tag = 0;
};

/// MPI moves a long message only while it is called, and then by one fragment, so a CPU calls it once for every 16 KiB.
unsigned piece_for(unsigned packs, const HaloMessages& messages) {
  if (device::is_gpu()) return packs;
  std::size_t bytes = 0;
  for (const HaloMessage& message : messages.receives) bytes += message.bytes;
  return std::max<unsigned>(packs / std::max<std::size_t>(8, bytes >> 14), 16 * omp_get_max_threads());
}

}  // namespace

void HaloExchanger::place_last(std::vector<HaloRead>& reads) {
  if (!transports_) {
    transports_.emplace(ranks_);
    events_.emplace();
  }
  HaloRead& read = reads.back();
  const std::size_t bytes = end_of(read);
  if (reads.size() == 1) {
    placing_ = &reads;
    placed_bytes_ = 0;
  }
  require_own_turn(reads);
  placed_bytes_ += bytes;
  most_bytes_ = std::max(most_bytes_, placed_bytes_);

  if (reads.size() > 1) {
    read.offset = end_of(reads[reads.size() - 2]);
  } else if (memories_.size() != 1 || memories_.front()->buffer_bytes() < most_bytes_) {
    device::finish();
    plans_.clear();
    memories_.clear();
    memories_.push_back(transports_->make_memory(most_bytes_));
  }
  // The kernel already has the addresses of the earlier reads, so they cannot move until the next exchange.
  if (end_of(read) > memories_.back()->buffer_bytes()) {
    memories_.push_back(transports_->make_memory(std::max(bytes, aligned(placed_bytes_ / 4))));
    read.offset = 0;
  }
  read.memory = memories_.back().get();
  read.ghosts.data = read.memory->data() + buffer_ * read.memory->buffer_bytes() + read.offset;
}

const HaloPlan& HaloExchanger::start(const std::vector<HaloRead>& reads, const SiteTables& tables, Sites sites) {
  require_own_turn(reads);
  PlanKey key;
  key.reserve(reads.size());
  for (const HaloRead& read : reads) key.emplace_back(read.table, read.ghosts.pack_bytes(), read.ghosts.data);
  auto found = plans_.find(key);
  if (found == plans_.end()) found = plans_.emplace(std::move(key), make_plan(reads, tables, sites)).first;
  buffer_ = (buffer_ + 1) % ghost_buffers();
  return found->second;
}

void HaloExchanger::require_own_turn(const std::vector<HaloRead>& reads) const {
  if (placing_ != &reads) throw std::logic_error("two stencils of one lattice are being prepared at once");
}

HaloPlan HaloExchanger::make_plan(const std::vector<HaloRead>& reads, const SiteTables& tables, Sites sites) {
  HaloPlan plan;
  std::vector<const StencilTable*> stencils;
  stencils.reserve(reads.size());
  for (const HaloRead& read : reads) stencils.push_back(read.table);
  // A GPU pays for each launch, so it does without chunks where the interior alone hides the messages.
  const bool has_large_interior =
      device::is_gpu() && tables.interior_first(sites, stencils).interior > tables.packs(sites).count / 4;

  Routes routes;
  for (const HaloRead& read : reads) plan.destinations.push_back(routes.add(read, buffer_, !has_large_interior));
  HaloMessages& network = routes.network;

  // The direct transport counts every exchange, even one in which it carries nothing.
  if (DirectTransport* transport = transports_->direct()) plan.direct = transport->plan(routes.direct);
  const bool uses_network = !network.sends.empty() || !network.receives.empty();
  // A CPU has nothing to hide if it writes all messages itself.
  if (has_large_interior || uses_network) plan.order = &tables.interior_first(sites, stencils);
  if (!uses_network) return plan;
  for (auto* list : {&network.sends, &network.receives}) std::ranges::stable_sort(*list, {}, &HaloMessage::chunk);
  plan.has_chunks = !network.receives.empty() && network.receives.back().chunk > 0;
  plan.piece = piece_for(tables.packs(sites).count, network);
  plan.network = transports_->network().plan(network);
  return plan;
}

}  // namespace quarry
