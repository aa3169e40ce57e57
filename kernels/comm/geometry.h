// How a periodic lattice is partitioned among ranks. Each rank holds one local lattice.
#pragma once

#include <mpi.h>

#include <array>
#include <bitset>
#include <cstdint>
#include <vector>

#include "kernels/device/device.h"

namespace quarry {

inline constexpr int kDirections = 4;
inline constexpr int kTime = 3;

/// [x, y, z, t]
using Coordinate = std::array<int, kDirections>;

/// Returns the site that lies `distance` steps from `from` in the direction mu.
inline Coordinate step(int mu, int distance = 1, Coordinate from = {}) {
  from[mu] += distance;
  return from;
}

inline std::uint64_t volume_of(const Coordinate& extents) {
  return std::uint64_t{1} * extents[0] * extents[1] * extents[2] * extents[3];
}

/// Sites are numbered with x fastest.
inline std::uint64_t index_of(const Coordinate& x, const Coordinate& extents) {
  return ((std::uint64_t{1} * x[3] * extents[2] + x[2]) * extents[1] + x[1]) * extents[0] + x[0];
}

inline Coordinate coordinate_of(std::uint64_t index, const Coordinate& extents) {
  Coordinate x{};
  for (int mu = 0; mu < kDirections; index /= extents[mu++]) x[mu] = static_cast<int>(index % extents[mu]);
  return x;
}

inline Coordinate wrapped(Coordinate x, const Coordinate& extents) {
  for (int mu = 0; mu < kDirections; ++mu) {
    while (x[mu] < 0) x[mu] += extents[mu];
    while (x[mu] >= extents[mu]) x[mu] -= extents[mu];
  }
  return x;
}

/// Converts a count to the int that MPI takes. Throws std::length_error if it does not fit.
int mpi_count(std::size_t count);

/// Whether MPI takes pointers to the device's memory, as it always does on a CPU.
bool mpi_takes_device_memory();

inline MPI_Datatype mpi_complex(Precision precision) {
  return precision == Precision::float64 ? MPI_C_DOUBLE_COMPLEX : MPI_C_FLOAT_COMPLEX;
}

struct Geometry {
  /// Throws std::invalid_argument unless the grid has the communicator's size, and leaves an even local extent in every
  /// partitioned direction. Collective.
  Geometry(MPI_Comm all_ranks, const Coordinate& lattice_extents, const Coordinate& rank_grid);

  [[nodiscard]] bool is_partitioned(int mu) const { return grid[mu] > 1 || forced_halos[mu]; }
  /// Whether every extent is even, so that a step always changes a site's parity.
  [[nodiscard]] bool has_parity() const { return (extents[0] | extents[1] | extents[2] | extents[3]) % 2 == 0; }
  /// Returns the rank at this offset from ours in the periodic grid of ranks.
  [[nodiscard]] int neighbour(const Coordinate& rank_offset) const;
  [[nodiscard]] Coordinate global(const Coordinate& x) const {
    const auto along = [&](int mu) { return x[mu] + rank_coordinate[mu] * local[mu]; };
    return {along(0), along(1), along(2), along(3)};
  }

  MPI_Comm ranks;
  int rank = 0;
  Coordinate extents;
  Coordinate grid;
  /// The extents of each rank's local lattice.
  Coordinate local{};
  /// This rank's coordinate in the grid of ranks.
  Coordinate rank_coordinate{};
  /// The rank at each place of the grid, with x fastest; see placement.h.
  std::vector<int> rank_at;
  /// Directions that count as partitioned even with one rank along them, which then sends its halos to itself. This
  /// lets a single rank time and test them. Their extents must be even.
  std::bitset<kDirections> forced_halos;
};

}  // namespace quarry
