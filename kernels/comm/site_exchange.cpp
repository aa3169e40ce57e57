#include "kernels/comm/site_exchange.h"

#include <algorithm>
#include <numeric>

#include "kernels/comm/geometry.h"
#include "kernels/comm/ranks.h"
#include "kernels/comm/site_copy.h"

namespace quarry {
namespace {

std::vector<int> starts_of(const std::vector<int>& counts) {
  std::vector<int> starts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  return starts;
}

unsigned slots_in(const Buffer& slots) { return slots.bytes() / sizeof(unsigned); }

}  // namespace

SiteExchange::SiteExchange(MPI_Comm ranks, std::vector<Wanted> wanted) : ranks_(ranks) {
  std::ranges::stable_sort(wanted, {}, &Wanted::rank);
  in_.counts = out_.counts = std::vector<int>(size_of(ranks));
  std::vector<unsigned> asked;
  std::vector<unsigned> filled;
  for (const Wanted& site : wanted) {
    ++in_.counts[site.rank];
    asked.push_back(site.from);
    filled.push_back(site.to);
  }
  MPI_Alltoall(in_.counts.data(), 1, MPI_INT, out_.counts.data(), 1, MPI_INT, ranks);
  const std::vector<int> out_starts = starts_of(out_.counts);
  std::vector<unsigned> given(out_starts.back());
  MPI_Alltoallv(asked.data(), in_.counts.data(), starts_of(in_.counts).data(), MPI_UNSIGNED, given.data(),
                out_.counts.data(), out_starts.data(), MPI_UNSIGNED, ranks);
  in_.slots = Buffer::holding(filled);
  out_.slots = Buffer::holding(given);
}

void SiteExchange::run(const PackArray& from, PackArray& to) const {
  if (slots_in(in_.slots) + slots_in(out_.slots) == 0) return;
  constexpr int kTag = 37;
  const std::size_t numbers = std::size_t{1} * from.components() * from.rhs_count();
  const std::size_t site_bytes = numbers * complex_bytes(from.precision());
  const MessageBuffer sent(slots_in(out_.slots) * site_bytes);
  const MessageBuffer received(slots_in(in_.slots) * site_bytes);
  copy_sites_out(from, out_.slots.as<unsigned>(), slots_in(out_.slots), {sent.on_device(), from.precision(), numbers});

  const bool takes_fields = mpi_takes_device_memory();
  takes_fields ? device::finish() : sent.copy_to_host();
  std::vector<MPI_Request> requests;
  const auto post = [&](const auto& call, const MessageBuffer& buffer, const std::vector<int>& counts) {
    char* next = takes_fields ? static_cast<char*>(buffer.on_device()) : buffer.on_host();
    for (int rank = 0; rank < std::ssize(counts); next += counts[rank++] * site_bytes) {
      if (counts[rank] == 0) continue;
      call(next, mpi_count(counts[rank] * numbers), mpi_complex(from.precision()), rank, kTag, ranks_,
           &requests.emplace_back());
    }
  };
  post(MPI_Irecv, received, in_.counts);
  post(MPI_Isend, sent, out_.counts);
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  if (!takes_fields) received.copy_to_device();

  copy_sites_in({received.on_device(), from.precision(), numbers}, in_.slots.as<unsigned>(), slots_in(in_.slots), to);
}

}  // namespace quarry
