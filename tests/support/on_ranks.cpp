// on_ranks N PROGRAM [ARGUMENT...] starts an MPI program as quarry does, whichever MPI it was built with.
#include "common/system/launch.h"
#include "common/system/process.h"

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  std::vector<std::string> words = quarry::mpi_command(std::atoi(argv[1]), argv[2]);
  words.insert(words.end(), argv + 3, argv + argc);
  quarry::exec_command(words);
}
