#include <algorithm>

#include "kernels/comm/geometry.h"
#include "kernels/comm/ghost_plan.h"
#include "kernels/comm/transport.h"

namespace quarry {
namespace {

class MpiExchange final : public Exchange {
 public:
  MpiExchange(MPI_Comm ranks, HaloMessages messages, bool is_staged)
      : messages_(std::move(messages)), is_staged_(is_staged) {
    // Counting in words lets a message have up to 16 GiB.
    const auto words = [](const HaloMessage& message) { return mpi_count(message.bytes / sizeof(std::uint64_t)); };
    for (const HaloMessage& message : messages_.receives) {
      char* const to = is_staged ? message.memory->host_inbox() + message.offset : message.ghosts();
      MPI_Recv_init(to, words(message), MPI_UINT64_T, message.rank, message.tag, ranks, &requests_.emplace_back());
    }
    for (const HaloMessage& message : messages_.sends) {
      const char* from = (is_staged ? message.memory->host_outbox() : message.memory->outbox()) + message.offset;
      MPI_Send_init(from, words(message), MPI_UINT64_T, message.rank, message.tag, ranks, &requests_.emplace_back());
    }
  }
  MpiExchange(const MpiExchange&) = delete;
  MpiExchange& operator=(const MpiExchange&) = delete;
  ~MpiExchange() override {
    for (MPI_Request& request : requests_) MPI_Request_free(&request);
  }

  void send() override {
    for (std::size_t i = 0; is_staged_ && i < messages_.sends.size(); ++i) {
      const HaloMessage& message = messages_.sends[i];
      device::copy_async(message.memory->host_outbox() + message.offset, message.memory->outbox() + message.offset,
                         message.bytes);
    }
    device::finish_stream();
    // MPI_Startall promises no order, and the first chunks must leave first.
    for (MPI_Request& request : requests_) MPI_Start(&request);
    received_ = 0;
  }

  bool poll() override {
    int is_done = 0;
    MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &is_done, MPI_STATUSES_IGNORE);
    return is_done != 0;
  }

  void await(int chunk) override {
    const std::size_t first = received_;
    while (received_ < messages_.receives.size() && messages_.receives[received_].chunk <= chunk) ++received_;
    // The sends must have left before the next exchange gathers into their memory.
    const std::size_t end = chunk + 1 == kChunks ? requests_.size() : received_;
    MPI_Waitall(static_cast<int>(end - first), requests_.data() + first, MPI_STATUSES_IGNORE);
    if (!is_staged_ || first == received_) return;
    {
      const device::SideStream aside;
      for (std::size_t i = first; i < received_; ++i) {
        const HaloMessage& message = messages_.receives[i];
        device::copy_async(message.ghosts(), message.memory->host_inbox() + message.offset, message.bytes);
      }
      copied_.record();
    }
    copied_.hold_stream();
  }

 private:
  HaloMessages messages_;
  bool is_staged_;
  /// The receives, and then the sends.
  std::vector<MPI_Request> requests_;
  std::size_t received_ = 0;
  device::Event copied_;
};

class MpiTransport final : public Transport {
 public:
  MpiTransport(MPI_Comm ranks, bool is_staged) : is_staged_(is_staged) { MPI_Comm_dup(ranks, &ranks_); }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override { MPI_Comm_free(&ranks_); }

  [[nodiscard]] std::string name() const override {
    if (is_staged_) return "MPI, staged through the host";
    return device::is_gpu() ? "CUDA-aware MPI" : "MPI";
  }

  std::unique_ptr<Exchange> plan(const HaloMessages& messages) override {
    return std::make_unique<MpiExchange>(ranks_, messages, is_staged_);
  }

 private:
  /// A communicator of its own keeps the halos' tags apart from all others.
  MPI_Comm ranks_{};
  bool is_staged_;
};

}  // namespace

std::unique_ptr<Transport> start_mpi(MPI_Comm ranks, bool is_staged) {
  return std::make_unique<MpiTransport>(ranks, is_staged);
}

}  // namespace quarry
