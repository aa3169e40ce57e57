#include "kernels/field/slabs.h"

#include <algorithm>
#include <exception>

#include "kernels/comm/site_copy.h"

namespace quarry {
namespace {

constexpr std::size_t kSlabBytes = 4 << 20;
constexpr std::size_t kComplexBytes = 2 * sizeof(double);
constexpr int kRoot = 0;
constexpr int kTag = 32000;

/// A slab is a few whole x-y planes, all within one layer of the grid of ranks. Each rank's piece of it is a contiguous
/// range of its local sites.
struct Slab {
  int t, z, planes;
};

enum class Way { scatter, gather };

class Transfer {
 public:
  Transfer(std::span<const Field> fields, Way way)
      : tables_(fields.front().tables()),
        geometry_(fields.front().lattice().geometry()),
        way_(way),
        field_numbers_(std::size_t{1} * fields.front().components() * fields.front().rhs_count()),
        site_numbers_(field_numbers_ * fields.size()),
        max_planes_(static_cast<int>(std::clamp<std::size_t>(
            kSlabBytes / (kComplexBytes * site_numbers_ * geometry_.extents[0] * geometry_.extents[1]), 1,
            geometry_.local[2]))),
        own_piece_(piece_sites({0, 0, max_planes_}) * site_numbers_ * kComplexBytes) {}

  template <class Work>
  void for_each_slab(const Work& work) const {
    for (int t = 0; t < geometry_.extents[kTime]; ++t) {
      for (int z = 0; z < geometry_.extents[2];) {
        const Slab slab{t, z, std::min(max_planes_, geometry_.local[2] - z % geometry_.local[2])};
        work(slab);
        z += slab.planes;
      }
    }
    if (failure_) std::rethrow_exception(failure_);
  }

  /// On rank 0, hands the slab's numbers to the caller's function.
  template <class Function>
  void call(const Slab& slab, const Function& function) {
    if (geometry_.rank != kRoot || failure_) return;
    try {
      function(whole(slab));
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  /// Moves the pieces between rank 0's slab and their owners' devices.
  void move_pieces(const Slab& slab) {
    const bool mine = owns_piece(slab);
    if (mine && way_ == Way::gather) own_piece_.copy_to_host();
    if (geometry_.rank == kRoot) {
      for (int y = 0; y < geometry_.grid[1]; ++y) {
        for (int x = 0; x < geometry_.grid[0]; ++x) move_piece_on_root(slab, x, y);
      }
    } else if (mine) {
      pass(own_piece_.on_host(), slab, kRoot, way_ == Way::gather);
    }
    if (mine && way_ == Way::scatter) own_piece_.copy_to_device();
  }

  [[nodiscard]] bool owns_piece(const Slab& slab) const {
    return slab.z / geometry_.local[2] == geometry_.rank_coordinate[2] &&
           slab.t / geometry_.local[kTime] == geometry_.rank_coordinate[kTime];
  }
  [[nodiscard]] unsigned piece_sites(const Slab& slab) const {
    return geometry_.local[0] * geometry_.local[1] * slab.planes;
  }
  [[nodiscard]] const unsigned* piece_slots(const Slab& slab) const {
    return tables_.slots() + index_of(wrapped({0, 0, slab.z, slab.t}, geometry_.local), geometry_.local);
  }
  [[nodiscard]] FlatSites piece_of_field(std::size_t field) const {
    return {static_cast<char*>(own_piece_.on_device()) + field * field_numbers_ * kComplexBytes, Precision::float64,
            site_numbers_};
  }

 private:
  std::span<double> whole(const Slab& slab) {
    slab_.resize(2 * site_numbers_ * geometry_.extents[0] * geometry_.extents[1] * slab.planes);
    return slab_;
  }

  void pass(void* piece, const Slab& slab, int rank, bool sending) const {
    const int count = mpi_count(piece_sites(slab) * site_numbers_);
    if (sending) {
      MPI_Send(piece, count, MPI_C_DOUBLE_COMPLEX, rank, kTag, geometry_.ranks);
    } else {
      MPI_Recv(piece, count, MPI_C_DOUBLE_COMPLEX, rank, kTag, geometry_.ranks, MPI_STATUS_IGNORE);
    }
  }

  void move_piece_on_root(const Slab& slab, int rank_x, int rank_y) {
    const Coordinate& local = geometry_.local;
    const int owner = geometry_.neighbour({rank_x, rank_y, slab.z / local[2], slab.t / local[kTime]});
    const std::size_t row_reals = 2 * site_numbers_ * local[0];
    other_piece_.resize(2 * site_numbers_ * piece_sites(slab));
    double* piece = owner == kRoot ? reinterpret_cast<double*>(own_piece_.on_host()) : other_piece_.data();

    if (owner != kRoot && way_ == Way::gather) pass(piece, slab, owner, false);
    for (int row = 0; row < local[1] * slab.planes; ++row) {
      const Coordinate first{rank_x * local[0], rank_y * local[1] + row % local[1], row / local[1], 0};
      double* in_slab = whole(slab).data() + 2 * site_numbers_ * index_of(first, geometry_.extents);
      double* in_piece = piece + row * row_reals;
      std::copy_n(way_ == Way::scatter ? in_slab : in_piece, row_reals, way_ == Way::scatter ? in_piece : in_slab);
    }
    if (owner != kRoot && way_ == Way::scatter) pass(piece, slab, owner, true);
  }

  const SiteTables& tables_;
  const Geometry& geometry_;
  Way way_;
  std::size_t field_numbers_, site_numbers_;
  int max_planes_;
  MessageBuffer own_piece_;
  std::vector<double> slab_, other_piece_;
  std::exception_ptr failure_;
};

}  // namespace

void scatter_slabs(std::span<Field> fields, const SlabSource& source) {
  Transfer transfer(fields, Way::scatter);
  transfer.for_each_slab([&](const Slab& slab) {
    transfer.call(slab, source);
    transfer.move_pieces(slab);
    for (std::size_t i = 0; i < fields.size() && transfer.owns_piece(slab); ++i) {
      copy_sites_in(transfer.piece_of_field(i), transfer.piece_slots(slab), transfer.piece_sites(slab), fields[i]);
    }
  });
}

void gather_slabs(std::span<const Field> fields, const SlabSink& sink) {
  Transfer transfer(fields, Way::gather);
  transfer.for_each_slab([&](const Slab& slab) {
    for (std::size_t i = 0; i < fields.size() && transfer.owns_piece(slab); ++i) {
      copy_sites_out(fields[i], transfer.piece_slots(slab), transfer.piece_sites(slab), transfer.piece_of_field(i));
    }
    transfer.move_pieces(slab);
    transfer.call(slab, sink);
  });
}

}  // namespace quarry
