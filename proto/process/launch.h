// How quarry's programs start one another on one machine.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace quarry {

/// Where a program of that name lies beside the running one. It need not exist.
std::filesystem::path sibling_program(std::string_view name);

/// The words that start an MPI program on this machine, up to and including the program; its arguments follow.
/// One rank starts without mpirun. The first word is to be looked up in PATH. The options are Open MPI 4's.
std::vector<std::string> mpi_command(int ranks, const std::filesystem::path& program);

}  // namespace quarry
