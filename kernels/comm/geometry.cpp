#include "kernels/comm/geometry.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "kernels/comm/placement.h"
#include "kernels/comm/ranks.h"

namespace quarry {
namespace {

bool mpi_is_cuda_aware() {
  // Before version 4, an MPICH without GPU support asserts when it is asked.
#if defined(MPIX_CUDA_AWARE_SUPPORT) || (defined(MPIX_GPU_SUPPORT_CUDA) && MPICH_NUMVERSION >= 40000000)
  if (MPIX_Query_cuda_support() == 0) return false;
  // Open MPI 4 answers for its build, even where the support is switched off.
  bool switched_on = true;
  int threads = 0;
  int index = 0;
  MPI_T_init_thread(MPI_THREAD_FUNNELED, &threads);
  if (MPI_T_cvar_get_index("opal_cuda_support", &index) == MPI_SUCCESS) {
    MPI_T_cvar_handle variable{};
    int count = 0;
    MPI_T_cvar_handle_alloc(index, nullptr, &variable, &count);
    MPI_T_cvar_read(variable, &switched_on);
    MPI_T_cvar_handle_free(&variable);
  }
  MPI_T_finalize();
  return switched_on;
#else
  return false;
#endif
}

}  // namespace

int mpi_count(std::size_t count) {
  if (count > std::numeric_limits<int>::max()) throw std::length_error("a message is too long for MPI; use more ranks");
  return static_cast<int>(count);
}

bool mpi_takes_device_memory() {
  static const bool takes = !device::is_gpu() || mpi_is_cuda_aware();
  return takes;
}

Geometry::Geometry(MPI_Comm all_ranks, const Coordinate& lattice_extents, const Coordinate& rank_grid)
    : ranks(all_ranks), extents(lattice_extents), grid(rank_grid) {
  int size = 0;
  MPI_Comm_size(ranks, &size);
  MPI_Comm_rank(ranks, &rank);
  for (int mu = 0; mu < kDirections; ++mu) {
    if (grid[mu] < 1 || extents[mu] < 2 || (is_partitioned(mu) && extents[mu] % (2 * grid[mu]) != 0)) {
      throw std::invalid_argument("the grid does not partition the lattice into even local extents");
    }
    local[mu] = extents[mu] / grid[mu];
  }
  if (volume_of(grid) != static_cast<std::uint64_t>(size)) {
    throw std::invalid_argument("the grid does not have one block for each rank");
  }
  rank_at =
      size == 1 ? std::vector{0} : place_ranks(local, grid, gather_from_all(ranks, NodeRanks(ranks).members().front()));
  rank_coordinate = coordinate_of(std::ranges::find(rank_at, rank) - rank_at.begin(), grid);
}

int Geometry::neighbour(const Coordinate& rank_offset) const {
  Coordinate place = rank_coordinate;
  for (int mu = 0; mu < kDirections; ++mu) place[mu] += rank_offset[mu];
  return rank_at[index_of(wrapped(place, grid), grid)];
}

}  // namespace quarry
