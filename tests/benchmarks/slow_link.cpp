// Delays halos as a network adapter of a given speed would, which moves them without the CPU's help. Over TCP the same
// cores copy every byte, and no overlap can hide that. It replaces the calls that the MPI transport makes:
//
//   mpirun -n 2 -x LD_PRELOAD=build/tests/bin/libslow_link.so -x LINK_GBIT=3 build/bin/quarry-bench --threads 1
//     --transport mpi --only hisq_scaling --lattice 24,24,24,48
#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <span>
#include <string>

namespace {

struct Receive {
  double seconds;
  double arrival = 0;
};

/// A request's handle may be a pointer, or an integer.
std::map<MPI_Request, Receive>& receives() {
  static std::map<MPI_Request, Receive> known;
  return known;
}

double last_arrival(int count, const MPI_Request* requests) {
  double last = 0;
  for (const auto& request : std::span(requests, count)) {
    if (const auto found = receives().find(request); found != receives().end())
      last = std::max(last, found->second.arrival);
  }
  return last;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

int MPI_Recv_init(void* data, int count, MPI_Datatype type, int source, int tag, MPI_Comm ranks, MPI_Request* request) {
  const char* gigabits = std::getenv("LINK_GBIT");
  int size = 0;
  PMPI_Type_size(type, &size);
  const int status = PMPI_Recv_init(data, count, type, source, tag, ranks, request);
  if (gigabits != nullptr) receives()[*request] = {8e-9 * size * count / std::stod(gigabits)};
  return status;
}

/// Messages cross the link one after another, in the order in which they were started.
int MPI_Start(MPI_Request* request) {
  static double busy_until = 0;
  if (const auto found = receives().find(*request); found != receives().end()) {
    found->second.arrival = busy_until = std::max(busy_until, PMPI_Wtime()) + found->second.seconds;
  }
  return PMPI_Start(request);
}

int MPI_Testall(int count, MPI_Request* requests, int* is_done, MPI_Status* statuses) {
  const int status = PMPI_Testall(count, requests, is_done, statuses);
  if (PMPI_Wtime() < last_arrival(count, requests)) *is_done = 0;
  return status;
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  const double arrival = last_arrival(count, requests);
  const int status = PMPI_Waitall(count, requests, statuses);
  while (PMPI_Wtime() < arrival) {
  }
  return status;
}

int MPI_Request_free(MPI_Request* request) {
  receives().erase(*request);
  return PMPI_Request_free(request);
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
