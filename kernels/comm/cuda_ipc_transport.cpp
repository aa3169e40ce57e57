// The direct transport between a node's GPUs. It needs no CUDA-aware MPI, and the host waits for nothing.
//
// After its gathering kernel, a rank's stream writes the number of the exchange into a flag on every other GPU of the
// node. Before it reads its ghosts, it waits until all its own flags have that number. A rank that has signalled has
// also done with the exchange before, so its other ghost buffer is free for the next one.
#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <algorithm>
#include <stdexcept>

#include "kernels/comm/ranks.h"
#include "kernels/comm/transport.h"

namespace quarry {
namespace {

/// CUDA shares whole pages of this size.
constexpr std::size_t kPageBytes = 2 << 20;
constexpr std::size_t kFlagBytes = 128;

/// A failure here is no reason to stop, so the error is taken off CUDA's record.
bool succeeds(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

class IpcMemory final : public GhostMemory {
 public:
  static std::unique_ptr<IpcMemory> make(MPI_Comm ranks, const NodeRanks& node, std::size_t buffer_bytes) {
    auto made = std::make_unique<IpcMemory>(node, buffer_bytes);
    device::zero(made->data(), made->own_.bytes());
    device::finish();
    cudaIpcMemHandle_t own_handle{};
    if (!true_on_all(ranks, node.size() == 1 || succeeds(cudaIpcGetMemHandle(&own_handle, made->data()))))
      return nullptr;

    const std::vector<cudaIpcMemHandle_t> handles = gather_from_all(node.comm(), own_handle);
    bool has_all = true;
    for (int i = 0; i < node.size() && has_all; ++i) {
      if (i == node.own_index()) continue;
      has_all = succeeds(cudaIpcOpenMemHandle(&made->others_[i], handles[i], cudaIpcMemLazyEnablePeerAccess));
      if (!has_all) made->others_[i] = nullptr;
    }
    return true_on_all(ranks, has_all) ? std::move(made) : nullptr;
  }

  IpcMemory(const NodeRanks& node, std::size_t buffer_bytes)
      : GhostMemory(buffer_bytes),
        node_(node),
        own_((ghost_buffers() * buffer_bytes + kPageBytes - 1) / kPageBytes * kPageBytes),
        others_(node.size()) {}

  ~IpcMemory() override {
    if (!may_wait_for_ranks()) return;
    cudaDeviceSynchronize();
    for (void* other : others_) {
      if (other != nullptr) cudaIpcCloseMemHandle(other);
    }
    MPI_Barrier(node_.comm());
  }

  [[nodiscard]] char* data() const override { return own_.as<char>(); }
  [[nodiscard]] char* data_of(int rank) const override {
    const int index = node_.index_of(rank);
    if (index < 0) return nullptr;
    return index == node_.own_index() ? data() : static_cast<char*>(others_[index]);
  }

 private:
  const NodeRanks& node_;
  Buffer own_;
  std::vector<void*> others_;
};

/// The flags of a node's ranks, and the number of the last exchange.
class IpcFlags {
 public:
  IpcFlags(MPI_Comm ranks, const NodeRanks& node)
      : node_(node), memory_(IpcMemory::make(ranks, node, kFlagBytes * node.size())) {
    // The driver is loaded at run time, so that the program starts on a host that has none.
    void* driver = ::dlopen("libcuda.so.1", RTLD_NOW);
    if (driver != nullptr) run_batch_ = reinterpret_cast<RunBatch>(::dlsym(driver, "cuStreamBatchMemOp_v2"));
  }

  /// Sends one signal, and looks at it from the host, which cannot hang.
  bool pass_trial(MPI_Comm ranks) {
    if (!true_on_all(ranks, memory_ && run_batch_ != nullptr)) return false;
    ++exchange_;
    const bool has_sent = try_batch(operations(CU_STREAM_MEM_OP_WRITE_VALUE_32, true));
    if (!true_on_all(ranks, has_sent && succeeds(cudaDeviceSynchronize()))) return false;
    bool has_all = true;
    for (int i = 0; i < node_.size(); ++i) {
      std::uint32_t flag = 0;
      device::copy(&flag, memory_->data() + i * kFlagBytes, sizeof flag);
      has_all = has_all && flag == exchange_;
    }
    return true_on_all(ranks, has_all && try_batch(operations(CU_STREAM_MEM_OP_WAIT_VALUE_32, true)));
  }

  void signal(bool includes_self) {
    ++exchange_;
    run(operations(CU_STREAM_MEM_OP_WRITE_VALUE_32, includes_self));
  }
  void await(bool includes_self) const { run(operations(CU_STREAM_MEM_OP_WAIT_VALUE_32, includes_self)); }

 private:
  using Batch = std::vector<CUstreamBatchMemOpParams>;
  using RunBatch = CUresult (*)(CUstream, unsigned, CUstreamBatchMemOpParams*, unsigned);

  [[nodiscard]] Batch operations(CUstreamBatchMemOpType type, bool includes_self) const {
    Batch batch;
    const int own = node_.own_index();
    for (int i = 0; i < node_.size(); ++i) {
      if (i == own && !includes_self) continue;
      CUstreamBatchMemOpParams& operation = batch.emplace_back();
      if (type == CU_STREAM_MEM_OP_WRITE_VALUE_32) {
        const char* flag = memory_->data_of(node_.members()[i]) + own * kFlagBytes;
        operation.writeValue = {
            type, reinterpret_cast<CUdeviceptr>(flag), {exchange_}, CU_STREAM_WRITE_VALUE_DEFAULT, 0};
      } else {
        const char* flag = memory_->data() + i * kFlagBytes;
        operation.waitValue = {type, reinterpret_cast<CUdeviceptr>(flag), {exchange_}, CU_STREAM_WAIT_VALUE_GEQ, 0};
      }
    }
    return batch;
  }

  [[nodiscard]] bool try_batch(Batch batch) const {
    return batch.empty() ||
           run_batch_(static_cast<CUstream>(device::stream()), batch.size(), batch.data(), 0) == CUDA_SUCCESS;
  }

  void run(Batch batch) const {
    if (!try_batch(std::move(batch))) throw std::runtime_error("CUDA: a stream cannot signal another GPU");
  }

  const NodeRanks& node_;
  std::unique_ptr<IpcMemory> memory_;
  RunBatch run_batch_ = nullptr;
  /// A wait compares it cyclically, so it may overflow.
  std::uint32_t exchange_ = 0;
};

class IpcExchange final : public Exchange {
 public:
  IpcExchange(IpcFlags& flags, bool includes_self) : flags_(flags), includes_self_(includes_self) {}

  void send() override { flags_.signal(includes_self_); }
  void await(int chunk) override {
    if (chunk == 0) flags_.await(includes_self_);
  }

 private:
  IpcFlags& flags_;
  bool includes_self_;
};

class IpcTransport final : public DirectTransport {
 public:
  explicit IpcTransport(MPI_Comm ranks) : ranks_(ranks), node_(ranks), flags_(ranks, node_) {}

  bool pass_trial() { return flags_.pass_trial(ranks_); }
  [[nodiscard]] std::string name() const override { return "CUDA IPC"; }

  std::unique_ptr<GhostMemory> share_memory(std::size_t buffer_bytes) override {
    return IpcMemory::make(ranks_, node_, buffer_bytes);
  }

  std::unique_ptr<Exchange> plan(const HaloMessages& messages) override {
    return std::make_unique<IpcExchange>(flags_,
                                         std::ranges::count(messages.sends, rank_in(ranks_), &HaloMessage::rank) > 0);
  }

 private:
  MPI_Comm ranks_;
  NodeRanks node_;
  IpcFlags flags_;
};

}  // namespace

std::unique_ptr<DirectTransport> start_direct_transport(MPI_Comm ranks, std::string& reason) {
  auto transport = std::make_unique<IpcTransport>(ranks);
  if (transport->pass_trial()) return transport;
  reason = "the GPUs cannot reach each other's memory by CUDA IPC; let each rank see all GPUs of its node";
  return nullptr;
}

}  // namespace quarry
