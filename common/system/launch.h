// How quarry's programs start one another on one machine.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace quarry {

inline constexpr const char* kLoneRanks =
    "each rank has started alone, as the launcher does not suit this MPI; with srun, choose another of "
    "\"srun --mpi=list\" by SLURM_MPI_TYPE, such as pmix, pmi2 or cray_shasta";

/// Returns the path of a program in the running program's folder. It need not exist.
std::filesystem::path sibling_program(std::string_view name);

/// The words that start an MPI program on this machine, up to and including the program; its arguments follow.
/// One rank starts without mpirun. The first word is to be looked up in PATH.
std::vector<std::string> mpi_command(int ranks, const std::filesystem::path& program);

/// An MPI program calls this first. It may execute the program again, so that its idle threads spin only briefly.
void prepare_rank(int argc, char** argv);

}  // namespace quarry
