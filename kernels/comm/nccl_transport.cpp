// NCCL's sends and receives, which run on the GPU's stream. The library is loaded only if it is installed, so the few
// functions that are used are declared here.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "kernels/comm/ghost_plan.h"
#include "kernels/comm/ranks.h"
#include "kernels/comm/transport.h"

namespace quarry {
namespace {

struct NcclLibrary {
  struct UniqueId {
    std::array<char, 128> bytes;
  };
  using Result = int;
  using Comm = void*;
  static constexpr int kByteType = 0;

  template <class Function>
  Function* find(const char* name) {
    void* symbol = handle == nullptr ? nullptr : ::dlsym(handle, name);
    is_whole = is_whole && symbol != nullptr;
    return reinterpret_cast<Function*>(symbol);
  }

  void check(Result result) const {
    if (result != 0) throw std::runtime_error(std::string("NCCL: ") + error_text(result));
  }

  void* handle = ::dlopen("libnccl.so.2", RTLD_NOW);
  bool is_whole = true;
  using Transfer = Result(void*, std::size_t, int, int, Comm, void*);
  Transfer* send = find<Transfer>("ncclSend");
  Transfer* receive = find<Transfer>("ncclRecv");
  Result (*group_start)() = find<Result()>("ncclGroupStart");
  Result (*group_end)() = find<Result()>("ncclGroupEnd");
  Result (*get_unique_id)(UniqueId*) = find<Result(UniqueId*)>("ncclGetUniqueId");
  Result (*init_rank)(Comm*, int, UniqueId, int) = find<Result(Comm*, int, UniqueId, int)>("ncclCommInitRank");
  Result (*destroy)(Comm) = find<Result(Comm)>("ncclCommDestroy");
  Result (*abort)(Comm) = find<Result(Comm)>("ncclCommAbort");
  const char* (*error_text)(Result) = find<const char*(Result)>("ncclGetErrorString");
};

const NcclLibrary& nccl() {
  static const NcclLibrary library;
  return library;
}

/// NCCL has no tags, and matches a pair of ranks' messages by their order.
class NcclExchange final : public Exchange {
 public:
  NcclExchange(NcclLibrary::Comm comm, HaloMessages messages) : comm_(comm), messages_(std::move(messages)) {
    for (const auto* list : {&messages_.sends, &messages_.receives}) {
      for (const HaloMessage& message : *list) has_chunk_[message.chunk] = true;
    }
  }

  /// Posting a chunk takes the host as long as a small kernel runs, so the others are posted between the kernels.
  void send() override {
    posted_ = 0;
    post_through(0);
  }

  bool poll() override {
    post_through(std::min(posted_, kChunks - 1));
    return false;
  }

  void await(int chunk) override {
    post_through(chunk);
    if (has_chunk_[chunk]) arrived_[chunk].hold_stream();
  }

 private:
  void post_through(int last_chunk) {
    const device::SideStream aside;
    for (; posted_ <= last_chunk; ++posted_) {
      if (!has_chunk_[posted_]) continue;
      nccl().check(nccl().group_start());
      for (const HaloMessage& message : messages_.sends) {
        if (message.chunk == posted_) post(nccl().send, message.memory->outbox() + message.offset, message);
      }
      for (const HaloMessage& message : messages_.receives) {
        if (message.chunk == posted_) post(nccl().receive, message.ghosts(), message);
      }
      nccl().check(nccl().group_end());
      arrived_[posted_].record();
    }
  }

  void post(NcclLibrary::Transfer* transfer, char* data, const HaloMessage& message) const {
    nccl().check(transfer(data, message.bytes, NcclLibrary::kByteType, message.rank, comm_, device::stream()));
  }

  NcclLibrary::Comm comm_;
  HaloMessages messages_;
  std::array<bool, kChunks> has_chunk_{};
  std::array<device::Event, kChunks> arrived_;
  int posted_ = 0;
};

class NcclTransport final : public Transport {
 public:
  explicit NcclTransport(NcclLibrary::Comm comm) : comm_(comm) {}
  NcclTransport(const NcclTransport&) = delete;
  NcclTransport& operator=(const NcclTransport&) = delete;
  ~NcclTransport() override {
    if (may_wait_for_ranks()) nccl().destroy(comm_);
  }

  [[nodiscard]] std::string name() const override { return "NCCL"; }
  std::unique_ptr<Exchange> plan(const HaloMessages& messages) override {
    return std::make_unique<NcclExchange>(comm_, messages);
  }

 private:
  NcclLibrary::Comm comm_;
};

/// NCCL connects ranks at their first message, so a network that it cannot use shows only then.
NcclLibrary::Result send_round_ring(NcclLibrary::Comm comm, int rank, int size) {
  constexpr std::size_t kBytes = 1024;
  const Buffer out = Buffer::holding(std::vector<char>(kBytes));
  const Buffer in(kBytes);
  nccl().group_start();
  nccl().send(out.data(), kBytes, NcclLibrary::kByteType, (rank + 1) % size, comm, device::stream());
  nccl().receive(in.data(), kBytes, NcclLibrary::kByteType, (rank + size - 1) % size, comm, device::stream());
  return nccl().group_end();
}

}  // namespace

std::unique_ptr<Transport> start_nccl(MPI_Comm ranks, std::string& reason) {
  if (!true_on_all(ranks, device::is_gpu() && nccl().is_whole)) {
    reason = device::is_gpu() ? "libnccl.so.2 cannot be loaded" : "NCCL is for GPUs";
    return nullptr;
  }
  NcclLibrary::UniqueId id{};
  NcclLibrary::Comm comm = nullptr;
  NcclLibrary::Result result = rank_in(ranks) == 0 ? nccl().get_unique_id(&id) : 0;
  const auto all_succeeded = [&] {
    MPI_Allreduce(MPI_IN_PLACE, &result, 1, MPI_INT, MPI_MAX, ranks);
    return result == 0;
  };
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, ranks);
  if (all_succeeded()) result = nccl().init_rank(&comm, size_of(ranks), id, rank_in(ranks));
  if (all_succeeded()) result = send_round_ring(comm, rank_in(ranks), size_of(ranks));
  if (all_succeeded()) {
    device::finish();
    return std::make_unique<NcclTransport>(comm);
  }
  if (comm != nullptr) nccl().abort(comm);
  reason = std::string("NCCL does not start: ") + nccl().error_text(result);
  return nullptr;
}

}  // namespace quarry
