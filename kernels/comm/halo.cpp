#include "kernels/comm/halo.h"

namespace quarry {

void* Halo::add(const PackArray& field, const StencilTable& table, HaloProjection projection) {
  if (table.ghost_readers.empty()) return nullptr;
  if (!projection.gather) {
    projection = {field.components(),
                  [&field](const StencilTable& lanes, unsigned first, unsigned count, const FlatSites& to) {
                    copy_sites_out(field, lanes.sent_slots.as<unsigned>() + first, count, to);
                  }};
  }
  PackArray ghosts(field.packing(), {.count = table.ghost_lanes / field.packing().lanes}, projection.components,
                   field.rhs_count());
  const Read& read = reads_.emplace_back(Read{std::move(projection), &table, std::move(ghosts), bytes_});
  bytes_ += read.travelling_lanes() * read.site_bytes();
  return read.ghosts.data();
}

std::vector<const StencilTable*> Halo::stencils() const {
  std::vector<const StencilTable*> all;
  all.reserve(reads_.size());
  for (const Read& read : reads_) all.push_back(read.table);
  return all;
}

void Halo::pack() {
  static const bool direct = device::is_gpu() && mpi_is_cuda_aware();
  outgoing_ = MessageBuffer(bytes_, direct);
  incoming_ = MessageBuffer(bytes_, direct);
  for (const Read& read : reads_) {
    read.projection.gather(*read.table, read.table->own_lanes(), read.travelling_lanes(), read.part_of(outgoing_));
  }
  device::mark();
  for (Read& read : reads_) {
    const unsigned lanes = read.table->own_lanes();
    const Buffer numbers(lanes * read.site_bytes());
    read.projection.gather(*read.table, 0, lanes, read.flat(numbers.data()));
    copy_sites_in(read.flat(numbers.data()), read.table->ghost_slots.as<unsigned>(), lanes, read.ghosts);
  }
}

void Halo::start() {
  if (bytes_ == 0) return;
  outgoing_.copy_to_host_aside();
  int tag = 0;
  for (const Read& read : reads_) {
    for (const StencilTable::Message& message : read.table->messages) {
      const std::size_t at = read.first_byte + (message.first - read.table->own_lanes()) * read.site_bytes();
      const int count = mpi_count(message.count * read.numbers_per_site());
      MPI_Irecv(incoming_.on_host() + at, count, mpi_complex(read.ghosts.precision()), message.from_rank, tag, ranks_,
                &requests_.emplace_back());
      MPI_Isend(outgoing_.on_host() + at, count, mpi_complex(read.ghosts.precision()), message.to_rank, tag, ranks_,
                &requests_.emplace_back());
      ++tag;
    }
  }
}

void Halo::poll() {
  int done = 0;
  MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
}

void Halo::finish() {
  if (bytes_ == 0) return;
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
  incoming_.copy_to_device_aside();
  for (Read& read : reads_) {
    copy_sites_in(read.part_of(incoming_), read.table->ghost_slots.as<unsigned>() + read.table->own_lanes(),
                  read.travelling_lanes(), read.ghosts);
  }
}

}  // namespace quarry
