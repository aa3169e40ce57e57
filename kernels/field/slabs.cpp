#include "kernels/field/slabs.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "kernels/comm/site_copy.h"

namespace quarry {
namespace {

constexpr std::size_t kSlabBytes = 2 << 20;
constexpr std::size_t kComplexBytes = 2 * sizeof(double);
constexpr int kRoot = 0;
constexpr int kTag = 32000;

/// A slab is a few whole x-y planes, all within one layer of the grid of ranks. Each rank's piece of it is a contiguous
/// range of its local sites.
struct Slab {
  int t, z, planes;
  /// The rank that holds the whole slab, and calls the source or the sink with it.
  int handler = kRoot;
};

enum class Way { scatter, gather };
enum class Handlers { root, all };

class Transfer {
 public:
  Transfer(std::span<const Field> fields, Way way, Handlers handlers)
      : tables_(fields.front().tables()),
        geometry_(fields.front().lattice().geometry()),
        way_(way),
        handlers_(handlers),
        layer_ranks_(geometry_.grid[0] * geometry_.grid[1]),
        field_numbers_(std::size_t{1} * fields.front().components() * fields.front().rhs_count()),
        site_numbers_(field_numbers_ * fields.size()),
        max_planes_(static_cast<int>(std::clamp<std::size_t>(
            kSlabBytes / (kComplexBytes * site_numbers_ * geometry_.extents[0] * geometry_.extents[1]), 1,
            geometry_.local[2]))),
        own_piece_(piece_sites({0, 0, max_planes_}) * site_numbers_ * kComplexBytes) {}

  /// A round has at most one slab for each handler, so that they all work at once.
  template <class Work>
  void for_each_round(const Work& work) const {
    const bool is_parallel = handlers_ == Handlers::all;
    const Coordinate first = is_parallel ? geometry_.global({}) : Coordinate{};
    const Coordinate& extents = is_parallel ? geometry_.local : geometry_.extents;
    std::vector<Slab> round;
    for (int t = first[kTime]; t < first[kTime] + extents[kTime]; ++t) {
      for (int z = first[2]; z < first[2] + extents[2];) {
        Slab slab{t, z, std::min(max_planes_, geometry_.local[2] - z % geometry_.local[2])};
        if (is_parallel) slab.handler = owner_of(slab, static_cast<int>(round.size()));
        round.push_back(slab);
        z += slab.planes;
        if (!is_parallel || std::ssize(round) == layer_ranks_) work(std::exchange(round, {}));
      }
    }
    work(round);
    if (failure_) std::rethrow_exception(failure_);
  }

  /// Hands this rank's slab of the round, if it has one, to the caller's function.
  template <class Function>
  void call(const std::vector<Slab>& round, const Function& function) {
    const auto slab = std::ranges::find(round, geometry_.rank, &Slab::handler);
    if (slab == round.end() || failure_) return;
    try {
      function(index_of({0, 0, slab->z, slab->t}, geometry_.extents), whole(*slab));
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  /// Moves the pieces between the handler's slab and their owners' devices.
  void move_pieces(const Slab& slab) {
    const bool mine = owns_piece(slab);
    if (mine && way_ == Way::gather) own_piece_.copy_to_host();
    if (geometry_.rank == slab.handler) {
      for (int piece = 0; piece < layer_ranks_; ++piece) move_piece_on_handler(slab, piece);
    } else if (mine) {
      pass(own_piece_.on_host(), slab, slab.handler, way_ == Way::gather);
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
  /// The pieces of a slab are numbered with x fastest.
  [[nodiscard]] int owner_of(const Slab& slab, int piece) const {
    Coordinate offset{piece % geometry_.grid[0], piece / geometry_.grid[0], slab.z / geometry_.local[2],
                      slab.t / geometry_.local[kTime]};
    for (int mu = 0; mu < kDirections; ++mu) offset[mu] -= geometry_.rank_coordinate[mu];
    return geometry_.neighbour(offset);
  }

  /// A slab of one piece needs no buffer of its own.
  std::span<double> whole(const Slab& slab) {
    const std::size_t reals = 2 * site_numbers_ * geometry_.extents[0] * geometry_.extents[1] * slab.planes;
    if (layer_ranks_ == 1) return {reinterpret_cast<double*>(own_piece_.on_host()), reals};
    slab_.resize(reals);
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

  void move_piece_on_handler(const Slab& slab, int number) {
    const int owner = owner_of(slab, number);
    const bool is_own = owner == geometry_.rank;
    auto* piece = reinterpret_cast<double*>(own_piece_.on_host());
    if (!is_own && layer_ranks_ > 1) {
      other_piece_.resize(2 * site_numbers_ * piece_sites(slab));
      piece = other_piece_.data();
    }
    if (!is_own && way_ == Way::gather) pass(piece, slab, owner, false);
    if (layer_ranks_ > 1) copy_rows(slab, number, piece);
    if (!is_own && way_ == Way::scatter) pass(piece, slab, owner, true);
  }

  void copy_rows(const Slab& slab, int number, double* piece) {
    const Coordinate& local = geometry_.local;
    const int first_x = number % geometry_.grid[0] * local[0];
    const int first_y = number / geometry_.grid[0] * local[1];
    const std::size_t row_reals = 2 * site_numbers_ * local[0];
    for (int row = 0; row < local[1] * slab.planes; ++row) {
      const Coordinate first{first_x, first_y + row % local[1], row / local[1], 0};
      double* in_slab = whole(slab).data() + 2 * site_numbers_ * index_of(first, geometry_.extents);
      double* in_piece = piece + row * row_reals;
      std::copy_n(way_ == Way::scatter ? in_slab : in_piece, row_reals, way_ == Way::scatter ? in_piece : in_slab);
    }
  }

  const SiteTables& tables_;
  const Geometry& geometry_;
  Way way_;
  Handlers handlers_;
  int layer_ranks_;
  std::size_t field_numbers_, site_numbers_;
  int max_planes_;
  MessageBuffer own_piece_;
  std::vector<double> slab_, other_piece_;
  std::exception_ptr failure_;
};

void scatter_by(Handlers handlers, std::span<Field> fields, const SlabSourceAt& source) {
  Transfer transfer(fields, Way::scatter, handlers);
  transfer.for_each_round([&](const std::vector<Slab>& round) {
    transfer.call(round, source);
    for (const Slab& slab : round) {
      transfer.move_pieces(slab);
      for (std::size_t i = 0; i < fields.size() && transfer.owns_piece(slab); ++i) {
        copy_sites_in(transfer.piece_of_field(i), transfer.piece_slots(slab), transfer.piece_sites(slab), fields[i]);
      }
    }
  });
}

void gather_by(Handlers handlers, std::span<const Field> fields, const SlabSinkAt& sink) {
  Transfer transfer(fields, Way::gather, handlers);
  transfer.for_each_round([&](const std::vector<Slab>& round) {
    for (const Slab& slab : round) {
      for (std::size_t i = 0; i < fields.size() && transfer.owns_piece(slab); ++i) {
        copy_sites_out(fields[i], transfer.piece_slots(slab), transfer.piece_sites(slab), transfer.piece_of_field(i));
      }
      transfer.move_pieces(slab);
    }
    transfer.call(round, sink);
  });
}

}  // namespace

void scatter_slabs(std::span<Field> fields, const SlabSource& source) {
  scatter_by(Handlers::root, fields, [&](std::uint64_t /*first_site*/, std::span<double> slab) { source(slab); });
}

void gather_slabs(std::span<const Field> fields, const SlabSink& sink) {
  gather_by(Handlers::root, fields, [&](std::uint64_t /*first_site*/, std::span<const double> slab) { sink(slab); });
}

void scatter_slabs_in_parallel(std::span<Field> fields, const SlabSourceAt& source) {
  scatter_by(Handlers::all, fields, source);
}

void gather_slabs_in_parallel(std::span<const Field> fields, const SlabSinkAt& sink) {
  gather_by(Handlers::all, fields, sink);
}

}  // namespace quarry
