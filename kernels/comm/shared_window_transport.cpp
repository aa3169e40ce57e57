// The direct transport between a node's CPU ranks. Each rank has one counter in shared memory, which it raises twice in
// an exchange: when it has done with its last ghosts, and when it has written its messages. After the first, it waits
// until its receivers have come as far. After the second, it waits for its senders.
#include <sched.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "kernels/comm/ranks.h"
#include "kernels/comm/transport.h"

namespace quarry {
namespace {

/// Two cache lines, since processors fetch them in pairs.
constexpr std::size_t kAlignment = 128;

/// MPIs keep windows in /dev/shm, which containers make small. Past its end, Open MPI hangs or a rank gets SIGBUS.
bool fits_in_shared_memory(std::size_t bytes) {
  struct statvfs status{};
  return ::statvfs("/dev/shm", &status) == 0 && bytes <= std::size_t{status.f_bavail} * status.f_frsize / 2;
}

class SharedWindow final : public GhostMemory {
 public:
  static std::unique_ptr<SharedWindow> make(MPI_Comm ranks, const NodeRanks& node, std::size_t buffer_bytes) {
    const std::size_t bytes = ghost_buffers() * buffer_bytes + kAlignment;
    // Other groups of ranks may be making their windows at the same moment.
    if (!true_on_all(ranks, fits_in_shared_memory(bytes * std::max(node.size(), program_ranks_on_node))))
      return nullptr;
    auto made = std::make_unique<SharedWindow>(node, buffer_bytes);
    MPI_Info info{};
    MPI_Info_create(&info);
    // Each rank's part then has pages of its own.
    MPI_Info_set(info, "alloc_shared_noncontig", "true");
    void* own = nullptr;
    MPI_Comm_set_errhandler(node.comm(), MPI_ERRORS_RETURN);
    const int status = MPI_Win_allocate_shared(static_cast<MPI_Aint>(bytes), 1, info, node.comm(),
                                               static_cast<void*>(&own), &made->window_);
    MPI_Comm_set_errhandler(node.comm(), MPI_ERRORS_ARE_FATAL);
    MPI_Info_free(&info);
    if (!true_on_all(ranks, status == MPI_SUCCESS)) {
      made->window_ = MPI_WIN_NULL;
      return nullptr;
    }

    for (int i = 0; i < node.size(); ++i) {
      MPI_Aint size = 0;
      int unit = 0;
      char* start = nullptr;
      MPI_Win_shared_query(made->window_, i, &size, &unit, static_cast<void*>(&start));
      made->parts_.push_back(start + -reinterpret_cast<std::uintptr_t>(start) % kAlignment);
    }
    // The rank that touches a page first gets it on its own socket.
    device::zero(made->data(), ghost_buffers() * buffer_bytes);
    MPI_Barrier(node.comm());
    return made;
  }

  SharedWindow(const NodeRanks& node, std::size_t buffer_bytes)
      : GhostMemory(buffer_bytes), node_(node), own_index_(node.own_index()) {}
  ~SharedWindow() override {
    if (window_ != MPI_WIN_NULL && may_wait_for_ranks()) MPI_Win_free(&window_);
  }

  [[nodiscard]] char* data() const override { return parts_[own_index_]; }
  [[nodiscard]] char* data_of(int rank) const override {
    return node_.index_of(rank) < 0 ? nullptr : parts_[node_.index_of(rank)];
  }

 private:
  const NodeRanks& node_;
  int own_index_;
  MPI_Win window_ = MPI_WIN_NULL;
  std::vector<char*> parts_;
};

std::atomic_ref<std::uint64_t> counter_at(char* memory) {
  return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(memory));
}

class SharedWindowExchange final : public Exchange {
 public:
  SharedWindowExchange(MPI_Comm ranks, const SharedWindow& counters, const HaloMessages& messages)
      : ranks_(ranks),
        own_(counters.data()),
        receivers_(counters_of(counters, messages.sends)),
        senders_(counters_of(counters, messages.receives)) {}

  void await_receivers() override {
    raise_counter();
    await_all(receivers_);
  }
  void send() override { raise_counter(); }
  void await(int chunk) override {
    if (chunk == 0) await_all(senders_);
  }

 private:
  static std::vector<char*> counters_of(const SharedWindow& counters, const std::vector<HaloMessage>& messages) {
    std::vector<char*> found;
    for (const HaloMessage& message : messages) {
      if (std::ranges::count(found, counters.data_of(message.rank)) == 0)
        found.push_back(counters.data_of(message.rank));
    }
    return found;
  }

  void raise_counter() const { counter_at(own_).fetch_add(1, std::memory_order_release); }

  /// Until they have caught up with this rank's counter.
  void await_all(const std::vector<char*>& counters) const {
    constexpr int kSpinsBeforeYielding = 2000;
    const std::uint64_t own = counter_at(own_).load(std::memory_order_relaxed);
    for (char* other : counters) {
      for (int spins = 0; counter_at(other).load(std::memory_order_acquire) < own;) {
        if (spins < kSpinsBeforeYielding) {
          ++spins;
          continue;
        }
        // The other rank may need this core, or may wait for a message of ours that only MPI can move.
        int has_message = 0;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, ranks_, &has_message, MPI_STATUS_IGNORE);
        ::sched_yield();
      }
    }
  }

  MPI_Comm ranks_;
  char* own_;
  std::vector<char*> receivers_, senders_;
};

class SharedWindowTransport final : public DirectTransport {
 public:
  explicit SharedWindowTransport(MPI_Comm ranks)
      : ranks_(ranks), node_(ranks), counters_(SharedWindow::make(ranks, node_, kAlignment)) {}

  [[nodiscard]] bool has_started() const { return counters_ != nullptr; }
  [[nodiscard]] std::string name() const override { return "shared memory"; }

  std::unique_ptr<GhostMemory> share_memory(std::size_t buffer_bytes) override {
    return SharedWindow::make(ranks_, node_, buffer_bytes);
  }

  std::unique_ptr<Exchange> plan(const HaloMessages& messages) override {
    return std::make_unique<SharedWindowExchange>(ranks_, *counters_, messages);
  }

 private:
  MPI_Comm ranks_;
  NodeRanks node_;
  std::unique_ptr<SharedWindow> counters_;
};

}  // namespace

std::unique_ptr<DirectTransport> start_direct_transport(MPI_Comm ranks, std::string& reason) {
  auto transport = std::make_unique<SharedWindowTransport>(ranks);
  if (transport->has_started()) return transport;
  reason = "MPI cannot make a shared window in /dev/shm";
  return nullptr;
}

}  // namespace quarry
