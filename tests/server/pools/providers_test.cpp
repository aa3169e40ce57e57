#include <gmock/gmock.h>

#include <thread>

#include "common/job/bad_input.h"
#include "server/pools/kubernetes_job.h"
#include "server/pools/slurm.h"
#include "server/pools/slurm_command.h"
#include "tests/support/temp_folder.h"

namespace quarry::server {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kSlurmKeys = "provider='slurm'\nserver='head:7400'\ntoken_file='token'\ntime_limit='90m'\n";
constexpr const char* kKubernetesKeys = "provider='kubernetes'\nserver='head:7400'\nimage='quarry'\n";

PoolRecipe recipe_of(const std::string& keys, const std::string& more = {}) {
  const toml::table file = toml::parse("[[pool]]\n" + keys + more, std::string_view("server.toml"));
  return read_recipes(*file["pool"].as_array(), "/site").at(0);
}

/// Puts shell scripts in place of Slurm's commands.
class FakeCommands {
 public:
  FakeCommands() { setenv("PATH", (folder.path().string() + ":" + path_).c_str(), 1); }
  ~FakeCommands() { setenv("PATH", path_.c_str(), 1); }

  void add(const std::string& name, const std::string& code) const {
    permissions(folder.write(name, "#!/bin/sh\n" + code), std::filesystem::perms::owner_all);
  }

  test::TempFolder folder;

 private:
  std::string path_ = std::getenv("PATH");
};

std::string script_key() { return "script='" + std::filesystem::read_symlink("/proc/self/exe").string() + "'\n"; }

TEST(PoolRecipe, NamesTheKeyAtFault) {
  const std::string slurm = kSlurmKeys + script_key();
  const std::vector<std::array<std::string, 3>> faults{
      {kKubernetesKeys, "max_pool=2", "server.toml:5: \"max_pool\" in [[pool]] is unknown"},
      {kKubernetesKeys, "options=[]", "\"options\" in [[pool]] is unknown"},
      {kKubernetesKeys, "nodes=0", "\"nodes\" in [[pool]] must be a whole number"},
      {kKubernetesKeys, "threads=1.5", "\"threads\" in [[pool]] must be a whole number"},
      {kKubernetesKeys, "idle_seconds=nan", "\"idle_seconds\" in [[pool]] must be a number"},
      {kKubernetesKeys, "name='a b'", "\"name\" in [[pool]] must be at most"},
      {kKubernetesKeys, "device='tpu'", "must be cpu or cuda"},
      {kKubernetesKeys, "time_limit='soon'", "\"time_limit\" in [[pool]] is wrong"},
      {kKubernetesKeys, "api='http://head'", "must start with https://"},
      {kKubernetesKeys, "pod.containers=[]", "cannot replace"},
      {kKubernetesKeys, std::string("[[pool]]\n") + kKubernetesKeys, "\"name\" in [[pool]] must differ"},
      {kSlurmKeys, "script='missing'", "is not a file: /site/missing"},
      {slurm, "options=['--partition', 'gpu']", "must each be one word"},
      {"provider='slurm'\n", "", "\"server\" in [[pool]] is missing"}};
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { recipe_of(fault[0], fault[1]); }, ThrowsMessage<BadInput>(HasSubstr(fault[2])));
  }
}

TEST(Slurm, PassesSettingsAsWordsThatNoShellReads) {
  const FakeCommands commands;
  commands.add("sbatch", R"(printf '%s\n' "$@" > "$0.words")");
  const std::string keys = "device='cuda'\nranks_per_node=4\noptions=['--comment=a b; $(false)']\n";
  slurm_provider(recipe_of(kSlurmKeys, script_key() + keys), {})->request("some-id");
  const std::string words = test::contents_of(commands.folder / "sbatch.words");
  for (const std::string word : {"--comment=a b; $(false)", "--time=90", "--gres=gpu:4", "--job-name=some-id",
                                 "--id=some-id", "--token-file=/site/token"}) {
    EXPECT_THAT(words, HasSubstr("\n" + word + "\n"));
  }
}

TEST(Slurm, ListsOnlyThisCoordinatorsPools) {
  const PoolRecipe recipe = recipe_of(kSlurmKeys, script_key());
  PoolRecipe other = recipe;
  other.server = "head:7500";
  const FakeCommands commands;
  commands.add("squeue", "echo '7 RUNNING " + recipe.family() + "-a\n8 RUNNING my own job\n9 PENDING " +
                             other.family() + "-b\n10 PENDING " + recipe.family() + "-c'");
  EXPECT_THAT(slurm_provider(recipe, {})->list(),
              testing::ElementsAre(testing::FieldsAre(recipe.family() + "-a", "7", true, "", ""),
                                   testing::FieldsAre(recipe.family() + "-c", "10", false, "", "")));
}

TEST(Slurm, ListsAPoolInAnyStateButAnEndedOneWhateverTheUsersFilters) {
  const PoolRecipe recipe = recipe_of(kSlurmKeys, script_key());
  const FakeCommands commands;
  commands.add("squeue", R"(test -n "$SQUEUE_PARTITION" || echo '7 RESV_DEL_HOLD )" + recipe.family() +
                             "-a\n8 TIMEOUT " + recipe.family() + "-b'");
  setenv("SQUEUE_PARTITION", "another", 1);
  EXPECT_THAT(slurm_provider(recipe, {})->list(),
              testing::ElementsAre(testing::FieldsAre(recipe.family() + "-a", "7", false, "", "")));
  unsetenv("SQUEUE_PARTITION");
}

TEST(Slurm, FindsAndCancelsAPoolOnAnotherClusterAndTellsWhyItWaits) {
  const PoolRecipe recipe = recipe_of(kSlurmKeys, script_key() + "options=['--clusters=east,west']");
  const FakeCommands commands;
  commands.add("squeue", R"(test "$1" != --clusters=west || printf 'CLUSTER: west\n7 PENDING )" + recipe.family() +
                             "-a Nodes are DOWN\n'");
  commands.add("scancel", R"(echo "$@" > "$0.words")");
  const std::vector<Allocation> found = slurm_provider(recipe, {})->list();
  ASSERT_THAT(found, testing::ElementsAre(testing::FieldsAre(testing::_, "7", false, "Nodes are DOWN", "west")));
  slurm_provider(recipe, {})->cancel(found.front());
  EXPECT_EQ(test::contents_of(commands.folder / "scancel.words"), "--clusters=west 7\n");
}

TEST(SlurmCommand, HidesTheCoordinatorsOwnJob) {
  setenv("SLURM_MEM_PER_CPU", "100", 1);
  setenv("SLURM_CONF", "/site/slurm.conf", 1);
  EXPECT_EQ(output_of({"sh", "-c", "echo $SLURM_MEM_PER_CPU $SLURM_CONF"}, Seconds(30), {}), "/site/slurm.conf\n");
  unsetenv("SLURM_MEM_PER_CPU");
  unsetenv("SLURM_CONF");
}

TEST(Slurm, AsksForMemoryInOneWayOnly) {
  const FakeCommands commands;
  commands.add("sbatch", R"(echo "$@" > "$0.words")");
  const auto words_with = [&](const std::string& options) {
    slurm_provider(recipe_of(kSlurmKeys, script_key() + "gigabytes_per_rank=1\n" + options), {})->request("some-id");
    return test::contents_of(commands.folder / "sbatch.words");
  };
  EXPECT_THAT(words_with(""), HasSubstr("--mem="));
  EXPECT_THAT(words_with("options=['--mem-per-cpu=2G']"), testing::Not(HasSubstr("--mem=")));
}

TEST(SlurmCommand, FailsWithTheProgramsWords) {
  const auto fail = [] { output_of({"sh", "-c", "echo no partition >&2; false"}, Seconds(30), {}); };
  EXPECT_THAT(fail, ThrowsMessage<std::runtime_error>(HasSubstr("no partition")));
  const auto miss = [] { output_of({"/no/sbatch"}, Seconds(30), {}); };
  EXPECT_THAT(miss, ThrowsMessage<std::runtime_error>(HasSubstr("/no/sbatch failed")));
}

TEST(SlurmCommand, EndsAtItsTimeoutOrOnAStop) {
  const auto outlast = [] { output_of({"sleep", "1000"}, Seconds(0.05), {}); };
  EXPECT_THAT(outlast, ThrowsMessage<std::runtime_error>(HasSubstr("did not answer in time")));
  const std::jthread stopped_at_once([](const std::stop_token& stop) {
    const auto wait = [&] { output_of({"sleep", "1000"}, Seconds(1000), stop); };
    EXPECT_THAT(wait, ThrowsMessage<std::runtime_error>(HasSubstr("broken off")));
  });
}

TEST(Kubernetes, IsReachedAtTheAddressThatAPodIsGiven) {
  const auto api_at = [](const char* host) {
    setenv("KUBERNETES_SERVICE_HOST", host, 1);
    setenv("KUBERNETES_SERVICE_PORT_HTTPS", "443", 1);
    const PoolRecipe recipe = recipe_of(kKubernetesKeys);
    unsetenv("KUBERNETES_SERVICE_HOST");
    return std::get<KubernetesSettings>(recipe.cluster).api;
  };
  EXPECT_EQ(api_at("192.0.2.1"), "https://192.0.2.1:443");
  EXPECT_EQ(api_at("2001:db8::1"), "https://[2001:db8::1]:443");
}

TEST(MpiJob, GivesGpusAndTheTokenToWorkerPodsAlone) {
  const std::string keys =
      "device='cuda'\nnodes=3\nranks_per_node=4\npod.nodeSelector.gpu='h100'\nresources.'rdma/hca'=1\n";
  nlohmann::json replicas = mpi_job(recipe_of(kKubernetesKeys, keys), "some-id")["spec"]["mpiReplicaSpecs"];
  nlohmann::json& worker = replicas["Worker"]["template"]["spec"];
  EXPECT_EQ(replicas["Worker"]["replicas"], 3);
  EXPECT_EQ(worker["containers"][0]["resources"]["limits"]["nvidia.com/gpu"], "4");
  EXPECT_EQ(worker["containers"][0]["resources"]["limits"]["rdma/hca"], 1);
  EXPECT_EQ(worker["containers"][0]["resources"]["limits"]["memory"], "61036Mi");
  EXPECT_EQ(worker["nodeSelector"]["gpu"], "h100");
  EXPECT_THAT(worker["volumes"].dump(), HasSubstr(R"("secretName":"quarry-pool")"));

  const std::string launcher = replicas["Launcher"].dump();
  EXPECT_THAT(launcher, HasSubstr(R"("mpirun","-n","12")"));
  EXPECT_THAT(launcher, testing::Not(testing::AnyOf(HasSubstr("nvidia.com"), HasSubstr("secretName"))));
}

}  // namespace
}  // namespace quarry::server
