#include "common/system/launch.h"

#include <sys/prctl.h>

#include <csignal>
#include <cstdlib>

#include "common/system/process.h"

namespace quarry {
namespace {

constexpr const char* kDiesWithParent = "QUARRY_DIES_WITH_PARENT";
/// Idle threads spin for about 30 microseconds. libgomp's default is 300 times as long, which wastes most of a job's
/// time on shared cores.
constexpr const char* kShortSpin = "GOMP_SPINCOUNT=1000";

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

/// If the user binds threads, they have cores of their own and may spin. Starting the program again would also confine
/// it to the first thread's core.
bool user_places_threads() {
  return is_set("GOMP_SPINCOUNT") || is_set("OMP_WAIT_POLICY") || is_set("OMP_PROC_BIND") || is_set("OMP_PLACES") ||
         is_set("GOMP_CPU_AFFINITY");
}

/// The mpiexec of the build is preferred, because that of another MPI would start each rank as a world of one.
std::string own_mpiexec() { return std::filesystem::exists(QUARRY_MPIEXEC) ? QUARRY_MPIEXEC : "mpirun"; }

}  // namespace

std::filesystem::path sibling_program(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

// The settings are variables, because each MPI refuses the others' options but ignores their variables.
std::vector<std::string> mpi_command(int ranks, const std::filesystem::path& program) {
  // In a shell that srun has started, MPI would take its ranks for srun's, or spread them over the allocation.
  std::vector<std::string> words = env_without({"SLURM_", "PMI_", "PMIX_"});
  const auto add = [&](std::initializer_list<std::string> more) { words.insert(words.end(), more); };
  if (!user_places_threads()) add({kShortSpin});
  // One machine needs no search for networks and PCI devices, which is most of Open MPI's start.
  add({"HWLOC_COMPONENTS=-gl,-opencl,-pci,-linuxio", "OMPI_MCA_pml=ob1"});
  if (ranks == 1) {
    add({"OMPI_MCA_btl=self", "OMPI_MCA_ess_singleton_isolated=1", program});
    return words;
  }
  add({"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_btl=self,vader",
       "OMPI_MCA_mpi_yield_when_idle=1"});
  // These tell Open MPI 4 and 5 to bind no rank, to allow more ranks than cores, and to stay on this machine without
  // ssh.
  add({"OMPI_MCA_hwloc_base_binding_policy=none", "OMPI_MCA_rmaps_base_oversubscribe=1", "OMPI_MCA_plm_rsh_agent=false",
       "OMPI_MCA_ras=^tm,lsf,gridengine", "OMPI_MCA_orte_execute_quiet=1"});
  add({"PRTE_MCA_hwloc_default_binding_policy=none", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
       "PRTE_MCA_plm_ssh_agent=false", "PRTE_MCA_ras=^pbs,lsf,gridengine"});
  // These keep MPICH on this machine too.
  add({"HYDRA_LAUNCHER=fork", "HYDRA_RMK=user"});
  // Otherwise Open MPI 4 sleeps for two seconds whenever it ends its ranks.
  add({"OMPI_MCA_odls_base_sigkill_timeout=0"});
  // mpirun can die without ending its ranks, so the kernel does that. It watches the thread that forked a rank,
  // which must therefore be mpirun's main one.
  add({"OMPI_MCA_odls_base_num_threads=0", "PRTE_MCA_odls_base_num_threads=0", std::string(kDiesWithParent) + "=1"});
  add({own_mpiexec(), "-n", std::to_string(ranks), program});
  return words;
}

void prepare_rank(int argc, char** argv) {
  if (is_set(kDiesWithParent)) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (user_places_threads()) return;
  // libgomp has read its variables before main() began.
  ::putenv(const_cast<char*>(kShortSpin));
  std::vector<std::string> words(argv, argv + argc);
  words.front() = std::filesystem::read_symlink("/proc/self/exe");
  exec_command(words);
}

}  // namespace quarry
