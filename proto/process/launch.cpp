#include "proto/process/launch.h"

#include <sched.h>

#include "proto/process/spawn.h"

namespace quarry {
namespace {

bool exceeds_cores(int ranks) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 && ranks > CPU_COUNT(&allowed);
}

}  // namespace

std::filesystem::path sibling_program(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

std::vector<std::string> mpi_command(int ranks, const std::filesystem::path& program) {
  // In a shell that srun has started, a lone rank would take itself for one of srun's, and fail to find the others.
  std::vector<std::string> words = ranks == 1 ? env_without({"SLURM_", "PMI_", "PMIX_"}) : env_without({});
  // One machine needs no search for networks and PCI devices, which is most of Open MPI's start.
  words.insert(words.end(), {"HWLOC_COMPONENTS=-gl,-opencl,-pci,-linuxio", "OMPI_MCA_pml=ob1"});
  if (ranks == 1) {
    words.insert(words.end(), {"OMPI_MCA_btl=self", "OMPI_MCA_ess_singleton_isolated=1"});
  } else {
    words.insert(words.end(), {"mpirun", "--allow-run-as-root", "--oversubscribe", "--quiet"});
    words.insert(words.end(), {"-n", std::to_string(ranks), "--bind-to", "none"});
    const auto choose = [&](const char* name, const char* value) { words.insert(words.end(), {"--mca", name, value}); };
    choose("btl", "self,vader");
    // Stay on this machine, even inside a batch allocation, and need no ssh.
    choose("plm", "isolated");
    choose("ras", "^slurm,tm,lsf,gridengine");
    // Otherwise mpirun sleeps for two seconds whenever it ends its ranks.
    choose("odls_base_sigkill_timeout", "0");
    if (exceeds_cores(ranks)) choose("mpi_yield_when_idle", "1");
    // mpirun can die without ending its ranks, so the kernel does that. It watches the thread that forked a rank,
    // which must therefore be mpirun's main one.
    choose("odls_base_num_threads", "0");
    words.insert(words.end(), {"setpriv", "--pdeathsig", "KILL"});
  }
  words.push_back(program.string());
  return words;
}

}  // namespace quarry
