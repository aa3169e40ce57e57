#include "worker/runtime/communicator.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <thread>

#include "kernels/comm/geometry.h"
#include "worker/runtime/interruption.h"

namespace quarry::worker {
namespace {

/// Sleeps for a twentieth of the time waited so far, so a short wait stays short and a long one is idle.
void wait_asleep(MPI_Request& request) {
  using Clock = std::chrono::steady_clock;
  using namespace std::chrono_literals;
  const auto start = Clock::now();
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    const auto waited = Clock::now() - start;
    if (waited > 1ms) std::this_thread::sleep_for(std::min<Clock::duration>(waited / 20, 20ms));
  }
}

}  // namespace

Communicator::Communicator(MPI_Comm ranks) : ranks_(ranks) {
  MPI_Comm_rank(ranks, &rank_);
  MPI_Comm_size(ranks, &size_);
}

std::string Communicator::share(std::string text) const {
  std::uint64_t size = text.size();
  MPI_Request request{};
  MPI_Ibcast(&size, 1, MPI_UINT64_T, 0, ranks_, &request);
  wait_asleep(request);
  text.resize(size);
  if (size > 0) MPI_Bcast(text.data(), mpi_count(size), MPI_CHAR, 0, ranks_);
  return text;
}

int Communicator::maximum(int value) const {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, ranks_);
  return value;
}

void Communicator::wait_for_all() const {
  MPI_Request request{};
  MPI_Ibarrier(ranks_, &request);
  wait_asleep(request);
}

void Communicator::agree(const std::function<void()>& work) const {
  std::string outcome;
  try {
    work();
  } catch (const Interruption& interruption) {
    outcome = static_cast<char>(interruption.cause()) + std::string(interruption.what());
  }
  outcome = share(outcome);
  if (!outcome.empty()) throw Interruption(static_cast<Interruption::Cause>(outcome.front()), outcome.substr(1));
}

std::string Communicator::ask_leader(const std::function<std::string()>& work) const {
  std::string text;
  agree([&] {
    if (leads()) text = work();
  });
  return share(text);
}

SplitCommunicator::SplitCommunicator(const Communicator& whole, int size) : index_(whole.rank() / size) {
  MPI_Comm_split(whole.ranks(), index_, whole.rank(), &ranks_);
}

SplitCommunicator::~SplitCommunicator() { MPI_Comm_free(&ranks_); }

MpiSession::MpiSession() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  // The call succeeds even if it grants less than was asked for.
  if (provided < MPI_THREAD_FUNNELED)
    throw std::runtime_error("this MPI allows no threads; use one with MPI_THREAD_FUNNELED");
}

MpiSession::~MpiSession() { MPI_Finalize(); }

}  // namespace quarry::worker
