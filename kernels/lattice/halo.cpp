#include "kernels/lattice/halo.h"

#include "kernels/lattice/site_copy.h"

namespace quarry {

void* Halo::add(const Field& field, const Shift& shift) {
  if (shift.ghost_readers.empty()) return nullptr;
  const PackSet ghosts{.count = static_cast<unsigned>(shift.ghost_readers.size())};
  const Read& read =
      reads_.emplace_back(Read{&field, &shift, {field.packing(), ghosts, field.components(), field.depth()}, bytes_});
  bytes_ += read.sites() * read.site_bytes();
  return read.ghosts.buffer().data();
}

std::vector<const Shift*> Halo::shifts() const {
  std::vector<const Shift*> all;
  all.reserve(reads_.size());
  for (const Read& read : reads_) all.push_back(read.shift);
  return all;
}

void Halo::start() {
  outgoing_ = MessageBuffer(bytes_);
  incoming_ = MessageBuffer(bytes_);
  for (const Read& read : reads_) {
    copy_sites_out(*read.field, read.shift->sent_slots.as<unsigned>(), read.sites(),
                   {static_cast<char*>(outgoing_.on_device()) + read.first_byte, read.ghosts.precision(),
                    read.numbers_per_site()});
  }
  outgoing_.copy_to_host();

  int tag = 0;
  for (const Read& read : reads_) {
    for (const Shift::Leg& leg : read.shift->legs) {
      const std::size_t at = read.first_byte + leg.first * read.site_bytes();
      const int count = mpi_count(leg.count * read.numbers_per_site());
      MPI_Irecv(incoming_.on_host() + at, count, mpi_complex(read.ghosts.precision()), leg.from_rank, tag, ranks_,
                &requests_.emplace_back());
      MPI_Isend(outgoing_.on_host() + at, count, mpi_complex(read.ghosts.precision()), leg.to_rank, tag, ranks_,
                &requests_.emplace_back());
      ++tag;
    }
  }
}

void Halo::nudge() {
  int done = 0;
  MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
}

void Halo::finish() {
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
  incoming_.copy_to_device();
  for (Read& read : reads_) {
    copy_sites_in(
        {static_cast<char*>(incoming_.on_device()) + read.first_byte, read.ghosts.precision(), read.numbers_per_site()},
        read.shift->ghost_slots.as<unsigned>(), read.sites(), read.ghosts);
  }
}

}  // namespace quarry
