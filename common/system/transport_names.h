// The values of --transport. It has no dependencies, since both the command and the kernels use it.
#pragma once

#include <string>
#include <vector>

namespace quarry {

/// "direct" is shared memory between CPUs, and CUDA IPC between GPUs. "staged" is MPI through the host's memory.
inline const std::vector<std::string> kTransportNames{"auto", "direct", "nccl", "mpi", "staged"};

}  // namespace quarry
